"""One-shots and events, counted by the benchmark's measures, which share nothing with the runtime's."""

import pickle
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest

import ardy_rt
from ardy_export.folder import replace_table
from ardy_export.rehearsing import rehearse_new_actions
from ardy_rt import ArdyError
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL
from ardy_train.text import Table
from benchmarks.one_shots import COUNTERS, event_errors, has_returned, played


def names(events):
    return [event.name for event in events]


def play_on(stream, seconds, dt=0.05):
    return [event for _ in range(round(seconds / dt)) for event in stream.advance(dt).events]


@pytest.mark.parametrize("action", COUNTERS)
@pytest.mark.parametrize(("prompt", "speed"), [("stand", None), ("walk", None), ("run", 2.2), ("run", 5)])
def test_play_does_it_once_and_returns(model, action, prompt, speed):
    motions = played(model, action, prompt, speed, 20)
    good = [m for m in motions if len(COUNTERS[action](m)) == 1 and has_returned(m, prompt, speed, model)]
    assert len(good) >= 19
    errors = [max(map(abs, event_errors(action, motion).values()), default=0) for motion in good]
    assert np.median(errors) <= 2


@pytest.mark.parametrize("action", COUNTERS)
def test_once_goes_from_standing_to_standing(model, action):
    for clip in model.generate(action, once=True, num_samples=3, seed=1):
        assert len(COUNTERS[action](clip)) == 1
        assert clip.duration < model.actions[clip.events[0].action].seconds + 3
        heights = clip.positions[..., 1]
        assert np.abs(heights[-1] - heights[0]).max() < 0.2
        assert np.abs(clip.positions[-1] - clip.positions[-2]).max() * clip.fps < 0.35


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("sentence", "punches", "jumps"),
    [
        ("punch, then walk", 1, 0),
        ("run, then punch twice, then jump", 2, 1),
        ("punch while running, then walk", 1, 0),
    ],
)
def test_a_sentence_plays_each_one_shot_as_often_as_it_says(model, live, sentence, punches, jumps):
    if live:
        with model.stream(sentence, realtime=False, seed=2) as stream:
            stream.start_recording()
            stream.advance(10)
            motion = stream.stop_recording()
    else:
        motion = model.generate(sentence, 10, seed=2)
    assert names(motion.events).count("strike") == punches
    assert len(COUNTERS["jump"](motion)) == names(motion.events).count("land") == jumps
    assert len(COUNTERS["punch"](motion)) == punches or jumps  # a jump swings the arms up


def test_a_prompt_that_repeats_has_an_event_for_each_time(model):
    for action, name in (("punch", "strike"), ("jump", "takeoff")):
        clip = model.generate(action, 6, seed=3, guidance=(2, 1))
        assert names(clip.events).count(name) == len(COUNTERS[action](clip)) > 2
    assert model.generate("sprint", 5, seed=0).events == []


@pytest.mark.parametrize("dt", [0.005, 1 / 60, 0.4, 4])
def test_events_are_the_same_at_any_step(model, dt):
    with (
        model.stream("run", realtime=False, seed=4) as stream,
        model.stream("run", realtime=False, seed=4) as other,
    ):
        for each in (stream, other):
            each.advance(1)
            each.play("jump")
            each.play("punch")
        events = []
        for _ in range(round(4 / dt)):
            own = stream.advance(dt).events
            assert all(stream.time - dt - 1e-6 < event.time <= stream.time + 1e-6 for event in own)
            events += own
        assert names(events) == ["start", "takeoff", "land", "end", "start", "strike", "end"]
        assert events == play_on(other, 4)


@pytest.mark.parametrize(("action", "middle"), [("jump", ["takeoff", "land"]), ("punch", ["strike"])])
def test_replans_and_underruns_neither_lose_nor_double_events(model, action, middle):
    with model.stream("stand", realtime=False, seed=5) as stream:
        stream.play(action)
        events = []
        for tick in range(80):
            stream.set_prompt(["stand", "idle"][tick % 2])
            stream.steer((0, 0), facing=0.2 * (tick % 2))
            events += stream.advance(0.05).events
        assert names(events) == ["start", *middle, "end"]
    with model.stream("stand", seed=5) as stream:
        stream.play(action)
        events, deadline = [], time.monotonic() + 30
        while stream.playing and time.monotonic() < deadline:
            time.sleep(0.1)
            events += stream.advance(1.5).events
        assert stream.underruns > 0
        assert names(events + stream.advance(0.1).events) == ["start", *middle, "end"]


def test_the_latest_play_waits_and_none_cuts_short(model):
    with model.crowd(2, "walk", realtime=False, seed=6) as crowd:
        crowd.advance(1)
        for action in ("punch", "roll", "salute"):
            crowd[1].play(action)
        assert (crowd[0].playing, crowd[1].playing) == (None, "punch_right")
        poses = pickle.loads(pickle.dumps(crowd.advance(1.5)))
        assert list(poses.events) == [1]
        assert poses[0].events == []
        assert [e.action for e in poses[-1].events if e.name == "start"] == ["punch_right", "salute"]
        crowd[1].play(None)
        assert names(crowd.advance(0.5).events[1]) == ["end"]
        assert crowd.advance(3).events == {}


def test_a_crowd_that_all_jumps_moves_as_its_members_would_alone(model):
    with model.crowd(30, "stand", capacity=30, realtime=False, seed=7) as crowd:
        for member in crowd:
            member.play("jump")
        poses = crowd.advance(1)
    with model.stream("stand", realtime=False, seed=7 + 29) as stream:
        stream.play("jump")
        np.testing.assert_array_equal(stream.advance(1).positions, poses[29].positions)


def test_what_cannot_be_played_once_is_refused(model, small_checkpoint):
    with model.stream("walk", realtime=False) as stream:
        for prompt, cause in (
            ("run", "run is a gait"),
            ("punch twice", "single"),
            ("", "name of a one-shot"),
        ):
            with pytest.raises(ArdyError, match=cause):
                stream.play(prompt)
        assert stream.playing is None
    for arguments, cause in (
        (("sit",), "posture"),
        (("roll", 3), "no duration"),
        (([(1, "roll")],), "timeline"),
    ):
        with pytest.raises(ArdyError, match=cause):
            model.generate(*arguments, once=True)
    with pytest.raises(ArdyError, match="model that has actions"):
        ardy_rt.load(small_checkpoint, backend="cpu").generate(None, once=True)


def test_export_rehearses_a_one_shot_that_has_no_rehearsal(tmp_path):
    folder = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    table = Table.load(folder / ACTIONS)
    for name in ("kick_left", "bow"):
        table.actions[name] = replace(table.actions[name], rehearsal=None)
    replace_table(table, folder)
    assert names(ardy_rt.load(folder).generate("kick_left", once=True).events) == ["start", "end"]
    rehearse_new_actions(folder)
    own = ardy_rt.load(folder)
    assert names(own.generate("kick_left", once=True, seed=0).events) == ["start", "strike", "end"]
    assert names(own.generate("bow", once=True, seed=0).events) == ["start", "end"]
