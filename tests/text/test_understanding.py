"""What the default model makes of text, and how it is played."""

import time
import warnings

import numpy as np
import pytest

from ardy_rt import ArdyError, UnknownPromptError
from ardy_rt.cli import main

READINGS = {
    "a man is walking to the shop": "walk",
    "the hero walks down the corridor": "walk",
    "idle, breathing": "idle",
    "draw a bow and fire an arrow": "shoot_bow",
    "jump up and down": "jump",
    "walk crouched": "crouch_walk",
    "he edges sideways to his left": "sidestep_left",
    "he edges sideways to his right": "sidestep_right",
    "Sneak_Fwd_Loop": "sneak",
    "bow before the king": "bow",
    "walk, then sit down": "walk sit",
    "run and then jump. Finally, bow!": "run jump bow",
    "sit down after jumping": "jump sit",
    "after a backflip, bow": "backflip bow",
    "he waves before he sits down": "wave_right sit",
    "crouch, roll forward, and stand up": "crouch roll get_up",
    "the knight runs across the yard and kneels": "run kneel",
    "don't run, just walk": "walk",
    "walk, don\u2019t run": "walk",
    "do not run. Walk": "walk",
    "walk without running": "walk",
    "not running but walking": "walk",
    "instead of running, sneak": "sneak",
    "don't run": "stand",
    "the guard doesn't jump, run or dance": "stand",
    "stop dancing and sit down": "sit",
    "don't stop running": "run",
    "kick, but not with the right leg": "kick_left",
    "run and shoot a pistol": "shoot_pistol+run",
    "wave while walking": "wave_right+walk",
    "she runs while waving with her left hand": "wave_left+run",
    "while jogging, shoot a pistol": "shoot_pistol+jog",
    "jump while running": "running_jump",
    "drink while standing still": "drink",
    "wave_right+run": "wave_right+run",
}


@pytest.mark.parametrize("prompt", READINGS)
def test_a_prompt_is_read_as_meant(model, prompt):
    assert model.understand(prompt) == READINGS[prompt].split()


@pytest.mark.parametrize("prompt", ["walk back and forth", "pace to and fro", "run after the bus"])
def test_one_action_is_not_split_at_a_joining_word(model, prompt):
    assert len(model.understand(prompt, nearest=True)) == 1


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        *[
            (text, f"no action for '{text}'; the nearest it knows: '.+', '.+', '.+'")
            for text in ("swim", "walk on hands", "bowling", "quarterly tax report", "歩く")
        ],
        ("walk, then climb a ladder", "no action for 'climb a ladder'"),
        ("walk, swim, and sit down", "no action for 'swim'"),
        ("juggle while walking", "no action for 'juggle'"),
        ("do push-ups while running", "cannot 'do push-ups' and 'run' at once"),
        ("limp backward", "can 'limp' only forward"),
        ("do a backflip after you swim", "no action for 'you swim'"),
        ("wave while limping", "cannot .* and 'limp' at once"),
    ],
)
def test_what_the_model_cannot_do_is_refused_unless_the_nearest_will_do(model, prompt, cause):
    for play in (model.understand, model.generate, model.stream, lambda text: model.crowd(2, text)):
        with pytest.raises(UnknownPromptError, match=cause) as raised:
            play(prompt)
    assert raised.value.nearest[0] in model.understand(prompt, nearest=True)
    assert model.generate(prompt, nearest=True).text == prompt


def test_not_even_the_nearest_action_is_one_that_is_forbidden(model):
    assert model.understand("run without running", nearest=True) == ["stand"]
    with pytest.raises(UnknownPromptError, match="nothing to play"):
        model.understand("don't stand still", nearest=True)


def test_each_step_gets_its_time(model):
    motion = model.generate("run, then do a cartwheel, then sit on the floor, then walk", seed=0)
    heights, head = motion.root_positions[:, 1], motion.positions[:, model.skeleton.index("Head"), 1]
    assert 12 < motion.duration < 13
    assert (head < heights)[60:130].any()
    assert heights[175:190].max() < 0.35
    assert heights[-1] > 0.8
    assert model.generate("jump for 2 seconds, then walk for 1.5 s").duration == 3.5
    assert model.generate("walk").duration == 5


def test_steps_share_the_time_that_they_are_given(model):
    def same(prompt, timeline):
        given, expected = (model.generate(each, 10, seed=0).positions for each in (prompt, timeline))
        np.testing.assert_array_equal(given, expected)

    same("walk then run", [(0, "walk"), (5, "run")])
    same([(0, "walk then run"), (4, "dance")], [(0, "walk"), (2, "run"), (4, "dance")])
    with pytest.raises(ArdyError, match=r"roll, then backflip takes at least 4\.3 s, and has only 3 s"):
        model.generate("roll then backflip", 3)


@pytest.mark.parametrize(("gait", "speed"), [("walking", 1.3), ("running", 3.2)])
def test_an_action_is_layered_on_a_gait(model, gait, speed):
    motion = model.generate(f"wave while {gait}", 6, seed=0, heading=np.pi / 2)
    hand, shoulder = (
        motion.positions[40:, model.skeleton.index(name), 1] for name in ("RightHand", "RightArm")
    )
    assert np.mean(hand > shoulder) > 0.8
    velocity = (motion.root_positions[-1] - motion.root_positions[-41])[::2] / 2
    np.testing.assert_allclose(velocity, (speed, 0), atol=0.4)


def test_a_stream_plays_steps_in_turn_and_the_stick_overrules_a_gait(model):
    with model.stream("stand still", seed=0, realtime=False) as stream:
        stream.advance(1)
        stream.set_prompt("wave while running, then sit on the floor")
        stream.advance(2)
        assert stream.advance(1).root_delta[-1] > 2.5
        assert stream.advance(5).positions[0, 1] < 0.35
        stream.set_prompt("wave while running")
        stream.steer((1.2, 0))
        stream.advance(5)
        assert stream.advance(1).root_delta[0] == pytest.approx(1.2, abs=0.2)


def test_a_stream_keeps_its_prompt_and_says_so_every_time(model):
    with model.stream("walk") as stream, warnings.catch_warnings(record=True, action="default") as caught:
        stream.set_prompt("she hurries off at a run")
        for prompt in ("swim", "swim", model.prompts.encode("swim")):
            stream.set_prompt(prompt)
        deadline = time.monotonic() + 60
        while len(caught) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        assert ["stays as it was: this model has no action" in str(each.message) for each in caught] == [
            True
        ] * 3
        assert stream.text == "she hurries off at a run"
    with model.stream("walk", realtime=False) as stream:
        with pytest.raises(UnknownPromptError):
            stream.set_prompt("swim")
        assert stream.text == "walk"
        stream.set_prompt("swim", nearest=True)
        assert stream.text == "swim"
    with model.crowd(1, "swim", realtime=False, nearest=True) as crowd:
        crowd[0].set_prompt("bowling")
        assert crowd[0].text == "bowling"


def test_the_commands_say_what_they_understood(model, tmp_path, capsys):
    output = tmp_path / "clip.npz"
    assert main(["generate", "swim", "-o", str(output)]) == 1
    assert "--nearest" in capsys.readouterr().err
    assert not output.exists()
    assert (
        main(
            [
                "generate",
                "walk then sit down",
                "--at",
                "6",
                "swim",
                "--duration",
                "7",
                "--nearest",
                "-o",
                str(output),
            ]
        )
        == 0
    )
    assert "understood 'walk then sit down': walk, then sit\nnearest to 'swim': " in capsys.readouterr().out
    assert main(["actions"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(model.actions)
    assert main(["actions", "kick"]) == 0
    assert {"understood:", "kick_right", "roundhouse_kick"} <= set(capsys.readouterr().out.split())
    assert main(["actions", "climb", "a", "ladder"]) == 1
    assert "no action for 'climb a ladder'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("prompt", "action", "seconds"),
    [
        ("walk for 1 minute", "walk", 60),
        ("run for twenty-five seconds", "run", 25),
        ("walk for half a second", "walk", 0.5),
        ("walk for 800 ms", "walk", 0.8),
        ("walk 2 seconds", "walk", 2),
    ],
)
def test_a_time_sets_the_length_and_not_the_action(model, prompt, action, seconds):
    assert model.understand(prompt) == [action]
    assert model.generate(prompt, seed=0).duration == seconds


@pytest.mark.parametrize(
    ("prompt", "count"), [("punch once", 1), ("punch 3x", 3), ("punch twelve times", 12)]
)
def test_a_count_is_kept_and_cannot_loop(model, prompt, count):
    assert [event.name for event in model.generate(prompt, 20, seed=0).events].count("start") == count
    with pytest.raises(ArdyError, match="takes no count"):
        model.generate(prompt, loop=True)
