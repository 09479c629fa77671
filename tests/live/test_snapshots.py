import pickle
import subprocess
import sys

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, JointTarget, Rig, Terrain, Trajectory, Waypoint
from ardy_rt.models.released.random_checkpoint import write_random_checkpoint
from cuda_on_host import ON_HOST, load_on
from released_models import small_config
from sample_rigs import write_character

TICK = 1 / 30
HILLS = Terrain(0.4 * np.outer(*[np.sin(np.arange(80) / 5)] * 2), spacing=0.25, origin=(-10, -10))


def seen(pose):
    """All that a game reads of a pose."""
    names = ["positions", "rotations", "contacts", "heading", "root_delta", "heading_delta"]
    return [np.array(getattr(pose, name)).tobytes() for name in names], list(pose.events)


def play(stream, commands, ticks, snapshots=None):
    shown = []
    for tick in ticks:
        if snapshots is not None:
            snapshots[tick, "before"] = stream.snapshot()
        commands(stream, tick)
        if snapshots is not None:
            snapshots[tick, "after"] = stream.snapshot()
        shown.append(seen(stream.advance(TICK)))
    return shown


def at(**commands):
    return lambda stream, tick: commands.get(f"tick{tick}", lambda _: None)(stream)


def check_resuming(model, prompt, commands, ticks=45, every=4, **options):
    """From many ticks, and both before and after their commands."""
    world = {name: options.get(name) for name in ("rig", "terrain")}
    snapshots = {}
    with model.stream(prompt, seed=3, realtime=False, **options) as source:
        expected = play(source, commands, range(ticks + 20))
    with model.stream(prompt, seed=3, realtime=False, **options) as source:
        assert play(source, commands, range(ticks + 20), snapshots) == expected
    for first in range(0, ticks, every):
        when = "before" if first % (2 * every) else "after"
        with model.stream(resume=snapshots[first, when], realtime=False, **world) as stream:
            assert stream.snapshot() == snapshots[first, when]
            shown = [] if when == "before" else [seen(stream.advance(TICK))]
            shown += play(stream, commands, range(first + len(shown), first + 20))
        assert shown == expected[first : first + 20], f"{when} the commands of tick {first}"


def weave(stream, tick):
    stream.steer((1.5 * np.sin(tick / 20), 1.5 * np.cos(tick / 20)) if tick % 30 < 22 else (0, 0))


def wander(stream, tick):
    """Needs no prompt, so it suits any model."""
    if tick < 20:
        weave(stream, tick)
    at(
        tick16=lambda it: it.teleport((3, 1), 2.0),
        tick22=lambda it: it.steer(None),
        tick24=lambda it: it.add(Waypoint(it.time + 0.9, (3.5, 0.5))),
    )(stream, tick)


CASES = {
    "prompts": (
        [(0, "idle"), (0.9, "jog"), (1.7, "wave")],
        at(),
        {"blend_seconds": 0.7, "steps": 2, "guidance": (1.5, 1.0), "history_frames": 16},
    ),
    "blends": (
        "walk",
        at(tick8=lambda it: it.set_prompt("run"), tick15=lambda it: it.set_prompt("idle")),
        {"scale": 1.3},
    ),
    "stick": ("walk", weave, {"acceleration": 3, "turn_rate": 2}),
    "one-shots in a row": (
        "idle",
        at(tick4=lambda it: it.play("punch"), tick8=lambda it: it.play("jump")),
        {"ticks": 130},
    ),
    "one-shots on the move": (
        "jog",
        at(
            tick0=lambda it: it.steer((0, 2.5)),
            tick16=lambda it: it.play("jump"),
            tick64=lambda it: it.play("punch"),
            tick72=lambda it: it.teleport((1, 1), 1),
            tick80=lambda it: it.play(None),
        ),
        {"ticks": 90},
    ),
    "a sentence": ("walk, then jump, then sit down", at(), {"ticks": 200, "every": 13}),
    "teleports": ("walk", wander, {"position": (1, 2), "heading": 1}),
    "constraints": (
        "walk",
        at(
            tick8=lambda it: it.add(Waypoint(0.9, (0.3, 0.8)), JointTarget(1.4, "RightHand", (0, 1.2, 1.6))),
            tick24=lambda it: it.correct_root((0.1, 0)),
            tick32=lambda it: it.clear(),
        ),
        {"constraints": [Trajectory([0.2, 3], [(0, 0), (0.5, 3)])]},
    ),
    "terrain": ("walk", wander, {"terrain": HILLS}),
    "gaze and grip": (
        "idle",
        at(
            tick4=lambda it: it.add(JointTarget(0.7, "LeftHand", (0.3, 1.2, 0.3), hold=0.4)),
            tick16=lambda it: it.look_at((-2, 1, 1)),
            tick24=lambda it: it.add(Waypoint(1.6, (0, 0.3, 0.4))),
            tick32=lambda it: it.look_at(None),
        ),
        {"look_at": (2, 2, 2)},
    ),
}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig.load(write_character(tmp_path_factory.mktemp("rig"), "rigify.glb"))


@pytest.fixture(scope="module")
def saved(model):
    with model.stream("walk", seed=0, realtime=False) as stream:
        stream.advance(1)
        return stream.snapshot()


@pytest.mark.parametrize("case", CASES)
def test_a_resumed_stream_makes_the_same_motion(model, case):
    prompt, commands, options = CASES[case]
    check_resuming(model, prompt, commands, **options)


def test_a_stream_resumes_on_its_rig(model, rig):
    check_resuming(model, "walk", wander, rig=rig, scale=0.8, terrain=HILLS)


def test_a_stream_with_a_past_and_given_noise_resumes(model):
    noise = np.random.default_rng(0).normal(size=(10, 2, 64))
    check_resuming(model, "walk", weave, 12, 2, start=model.generate("jog", 2, seed=0), noise=noise)


@pytest.mark.parametrize("backend", ["cpu", ON_HOST])
def test_both_families_resume(backend, tiny_folder, small_checkpoint):
    check_resuming(load_on(tiny_folder, backend), None, wander, every=8)
    check_resuming(load_on(small_checkpoint, backend), None, wander, every=8, history_frames=12)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_long_history_resumes_in_another_process(precision):
    child = f"""
import pickle, sys, ardy_rt
model = ardy_rt.load(backend="cpu", precision={precision!r}, threads=2)
with model.stream(resume=sys.stdin.buffer.read(), realtime=False) as stream:
    sys.stdout.buffer.write(pickle.dumps((stream.time, stream.text, stream.advance(4).positions)))
"""
    with ardy_rt.load(backend="cpu", precision=precision, threads=1).stream(
        "jog", seed=1, realtime=False
    ) as stream:
        play(stream, weave, range(520))
        stream.set_prompt("walk")
        snapshot, time = stream.snapshot(), stream.time
        expected = stream.advance(4).positions
    result = subprocess.run([sys.executable, "-c", child], input=snapshot, capture_output=True, check=True)
    np.testing.assert_equal(pickle.loads(result.stdout), (time, "walk", expected))
    assert len(snapshot) < 26_000


def test_a_member_keeps_its_motion_and_its_clock_in_another_crowd(model):
    def go_on(crowd, member):
        member.add(Waypoint(member.time + 1, (2, 1)))
        return [crowd.advance(TICK).positions[-1].copy() for _ in range(45)]

    with model.crowd(2, "walk", seed=0, realtime=False, scale=[1, 1.2]) as source:
        source.advance(1.27)
        snapshot, expected = source[1].snapshot(), go_on(source, source[1])
    with model.crowd(3, "idle", realtime=False) as busy, model.crowd(0, realtime=False) as fresh:
        busy.advance(0.41)
        for crowd, time in [(busy, 0.41), (fresh, 1.27)]:
            member = crowd.add(resume=snapshot)
            assert (crowd.time, member.time, member.scale, member.text) == (time, 1.27, 1.2, "walk")
            np.testing.assert_array_equal(go_on(crowd, member), expected)


def test_a_real_time_stream_resumes_without_a_jump(model):
    with model.stream("jog", seed=0) as source:
        for tick in range(30):
            weave(source, tick)
            last = source.advance(TICK).positions
            with model.stream(resume=source.snapshot()) as stream:
                np.testing.assert_array_equal(stream.advance(0).positions, last)
                assert np.abs(stream.advance(TICK).positions - last).max() < 0.4
                assert stream.underruns == source.underruns


def test_a_damaged_snapshot_is_refused_and_leaves_the_crowd_as_it_was(model, saved):
    flips = [saved[:at] + bytes([saved[at] ^ 16]) + saved[at + 1 :] for at in range(0, len(saved), 97)]
    with model.crowd(1, realtime=False) as crowd:
        for damaged in [b"", saved[:9], saved[:-1], saved + b"\n", *flips]:
            with pytest.raises(ArdyError, match="damaged"):
                crowd.add(resume=damaged)
        with pytest.raises(ArdyError, match="format 2, and this version of ardy-rt reads 1"):
            crowd.add(resume=saved[:4] + b"\2" + saved[5:])
        crowd.add(resume=bytearray(saved))
        assert len(crowd.advance(0.1).positions) == 2


def test_a_snapshot_fits_only_its_own_weights(saved, tiny_folder, small_checkpoint, small_export, tmp_path):
    with ardy_rt.load(small_checkpoint, backend="cpu").stream(realtime=False) as stream:
        released = stream.snapshot()
    ardy_rt.load(small_export, backend="cpu").stream(resume=released).close()
    retrained = write_random_checkpoint(tmp_path / "other", small_config(), seed=1)
    for folder, snapshot in [(tiny_folder, saved), (small_checkpoint, saved), (retrained, released)]:
        with pytest.raises(ArdyError, match="another model"):
            ardy_rt.load(folder, backend="cpu").stream(resume=snapshot)


def test_resuming_takes_the_same_rig_and_terrain_and_nothing_else(model, saved, rig, tmp_path):
    with model.stream(rig=rig, terrain=HILLS) as stream:
        dressed = stream.snapshot()
    other = Rig.load(write_character(tmp_path, "mixamo.glb"))
    for options, message in [
        ({"resume": dressed, "terrain": HILLS}, "on a rig"),
        ({"resume": dressed, "terrain": HILLS, "rig": other}, "another rig"),
        ({"resume": dressed, "rig": rig}, "on a terrain"),
        ({"resume": saved, "rig": rig}, "without a rig"),
        ({"resume": saved, "terrain": HILLS}, "without a terrain"),
        ({"resume": saved, "seed": 1}, "its own seed"),
        ({"resume": "hero.save"}, "must be the bytes"),
    ]:
        with pytest.raises(ArdyError, match=message):
            model.stream(**options)
    with model.crowd(0, steps=2) as crowd, pytest.raises(ArdyError, match="needs a crowd with steps=3"):
        crowd.add(resume=saved)
