"""The default model's clips stand in for capture. Their names say nothing, as a studio's might not."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from ardy_train.data.clip import Clip, to_heading_frame, turned
from ardy_train.data.corpus import Action, Corpus, Span, stretches
from ardy_train.data.measures import Measures
from ardy_train.data.retiming import at_speeds
from ardy_train.data.settings import Splicing
from ardy_train.data.splicing import Splicer
from ardy_train.data.streams import stream_arrays

STAND, WALK, RUN, LIMP, WAVE, JUMP, SIT, WAVE_WALKING = range(8)
UNDISTURBED = Splicing(for_goal=0, out_of_step=0, reaching=0, swerving=0, interrupted=0, held=0)


def veering(clip, rate):
    headings = (rate * np.arange(len(clip)) / 20).astype(np.float32)
    steps = to_heading_frame(np.diff(clip.root, axis=0, prepend=clip.root[:1]), -headings)
    rotations = clip.rotations.copy()
    rotations[:, 0] = turned(rotations[:, 0], headings)
    return replace(clip, root=clip.root[0] + steps.cumsum(axis=0), rotations=rotations)


@pytest.fixture(scope="module")
def corpus(model):
    clips = [
        Clip.of(model.generate(name, 6, seed=0)) for name in ("stand", "walk", "run", "limp", "wave_right")
    ]
    clips[WALK] = veering(clips[WALK], 0.2)
    clips.append(Clip.of(model.generate("jump", 2, seed=0)))
    clips.append(Clip.of(model.generate([(0, "stand"), (1, "sit"), (7, "get_up")], 10, seed=0)))
    kinds = ("hold", "gait", "gait", "gait", "hold")
    actions = [Action([Span(index, 30, 120)], ["a"], kind=kind) for index, kind in enumerate(kinds)]
    actions[WAVE] = replace(actions[WAVE], layered=True)
    actions.append(Action([Span(JUMP, 0, 40)], ["a"], kind="once"))
    ways = {"enter": [Span(SIT, 16, 70)], "exit": [Span(SIT, 138, 190)]}
    actions.append(Action([Span(SIT, 80, 138)], ["a"], kind="posture", **ways))
    return Corpus(clips, {f"take{index}": action for index, action in enumerate(actions)})


@pytest.fixture(scope="module")
def splicer(corpus):
    return Splicer(corpus, UNDISTURBED)


@pytest.fixture(scope="module")
def streams(splicer):
    return [splicer.stream(np.random.default_rng(seed)) for seed in range(40)]


def episodes(streams, action, steered=False, shortest=20):
    """Those that neither open nor close a stream."""
    found = [
        stream.clip.part(start, stop)
        for stream in streams
        for start, stop in stretches((stream.actions == action) & (stream.steered == steered), shortest)
        if start > 0 and stop < len(stream.clip)
    ]
    assert len(found) >= 3
    return found


def test_the_ordinary_gaits_are_found_by_measurement_and_a_style_is_not_plain(splicer, corpus):
    assert splicer.gaits == [STAND, WALK, RUN]
    assert [action.plain for action in splicer.actions.values()] == [True] * 3 + [False] * 5
    stated = corpus.actions | {"take1": replace(corpus.actions["take1"], plain=False)}
    assert WALK not in Splicer(Corpus(corpus.clips, stated)).gaits


def test_actions_that_neither_travel_nor_turn_are_in_place(splicer):
    assert [index for index, each in enumerate(splicer.actions.values()) if each.in_place] == [
        STAND,
        WAVE,
        JUMP,
        SIT,
    ]


def test_a_stream_depends_only_on_its_seed_even_in_a_copy_of_the_splicer(corpus):
    splicer = Splicer(corpus)
    first, other = (stream_arrays(splicer, seed) for seed in ([1, 2], [1, 3]))
    np.testing.assert_equal(stream_arrays(pickle.loads(pickle.dumps(splicer)), [1, 2]), first)
    assert not np.array_equal(first["root"], other["root"])


def test_a_gaits_drift_in_heading_is_taken_out(streams):
    turns = [np.diff(clip.headings[10:]).mean() * 20 for clip in episodes(streams, WALK, shortest=40)]
    assert abs(np.mean(turns)) < 0.03


def test_a_one_shot_is_played_up_to_its_leap(streams, corpus):
    peak = corpus.clips[JUMP].root[:, 1].max()
    leaps = [clip.root[:, 1].max() > peak - 0.08 for clip in episodes(streams, JUMP, shortest=32)]
    assert np.mean(leaps) > 0.8


def test_a_posture_is_entered_and_left_by_its_transitions(streams, corpus):
    lean = Measures(corpus.clips[SIT]).trunk_rise
    assert max(lean[16:70].min(), lean[138:190].min()) < lean[80:138].min() - 0.03
    for stream in streams:
        rise = Measures(stream.clip).trunk_rise
        for start, stop in stretches(stream.actions == SIT, 60):
            assert rise[start : start + 70].min() < lean[16:70].min() + 0.02
            if stop < len(rise) - 52:
                assert stream.clip.root[stop - 1, 1] < 0.7 < stream.clip.root[stop + 45, 1]
                assert rise[stop : stop + 52].min() < lean[138:190].min() + 0.02


def test_a_layered_action_keeps_the_legs_going_and_comes_with_a_path_or_its_own_caption(streams, splicer):
    assert splicer.actions["take4+walking"].captions == ["a while walking"]
    for clip in episodes(streams, WAVE, True, 30) + episodes(streams, WAVE_WALKING, False, 30):
        measures = Measures(clip)
        assert measures.speed[-10:].mean() > 0.6
        assert measures.hand_rise[-10:, 1].max() > -0.1
    assert np.median([Measures(clip).speed[-5:].mean() for clip in episodes(streams, WAVE)]) < 0.1


@pytest.mark.parametrize("names", [["take4"], ["take5"], ["take6"], ["take3", "take5", "take6"]])
def test_any_few_actions_can_be_spliced_without_jumps(corpus, names):
    splicer = Splicer(Corpus(corpus.clips, {name: corpus.actions[name] for name in names}))
    assert not any(action.layered for action in splicer.actions.values()) or splicer.gaits[1] >= 0
    for seed in range(20):
        positions = splicer.stream(np.random.default_rng(seed)).clip.positions
        assert np.linalg.norm(np.diff(positions, axis=0), axis=-1).max() < 0.5


def test_a_retimed_walk_has_the_speed_asked_for_and_keeps_its_feet_planted(corpus):
    (clip,) = at_speeds(corpus.clips[WALK].part(30, 120), (1.6,), 0.6, 1.6)
    assert Measures(clip).speed.mean() == pytest.approx(1.6, abs=0.1)
    assert np.median(clip.foot_speeds.min(axis=1)) < 0.15


def test_mirroring_swaps_left_and_right(corpus):
    clip = corpus.clips[WAVE]
    np.testing.assert_allclose(
        clip.mirrored().joint("RightHand"), clip.joint("LeftHand") * (-1, 1, 1), atol=1e-5
    )
