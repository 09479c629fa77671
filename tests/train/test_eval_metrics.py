from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg

from ardy_train.data.clip import Clip, turned
from ardy_train.data.corpus import Action, Corpus, Span
from ardy_train.evaluation import excerpts, scores
from ardy_train.evaluation.physical import floor_penetration, foot_slide, jerk
from ardy_train.evaluation.poses import NearestClip, local_poses, pose_difference
from ardy_train.evaluation.report import Figure, Missing, Row, Table, markdown, mean_of, over_samples
from ardy_train.evaluation.study import own_wordings
from ardy_train.humanoid import FPS


@pytest.fixture(scope="module")
def take(model):
    def take(prompt, seed=0, seconds=4):
        return replace(Clip.of(model.generate(prompt, seconds, seed=seed)), name=f"{prompt} {seed}")

    return take


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_foot_slide_is_the_speed_of_a_glide_and_not_of_a_walk(take):
    frozen = take("stand still").positions[[10] * 20]
    glide = np.arange(20)[:, None, None] / FPS * np.array([0.3, 5.0, 0.4])
    assert foot_slide(frozen + glide) == pytest.approx(0.5)
    walk = take("walk")
    on_a_treadmill = walk.positions - walk.root[:, None] * (1, 0, 1)
    assert foot_slide(walk.positions) < 0.15 < 0.5 < foot_slide(on_a_treadmill)


def test_jerk_is_the_third_derivative_and_rises_with_jitter(take, random):
    walk = take("walk").positions
    times = np.arange(20)[:, None, None] / FPS
    assert jerk(walk[:1] + times**3 * np.array([2.0, 0, 0])) == pytest.approx(12)
    assert jerk(walk + random.normal(0, 0.005, walk.shape)) > 2 * jerk(walk)


def test_floor_penetration_is_how_far_the_figure_has_sunk(take):
    clip = take("stand still")
    standing = clip.positions - clip.foot_heights.min(axis=1)[:, None, None] * (0, 1, 0)
    assert floor_penetration(standing) < 0.003
    assert floor_penetration(standing - (0, 0.05, 0)) == pytest.approx(0.05, abs=0.003)
    assert floor_penetration(standing + np.array([0, 0.05, 0])) == 0


def test_a_copy_is_found_wherever_it_stands_and_however_it_faces(take):
    training = [take("walk"), take("dance"), take("run")]
    part = training[1].part(23, 50)
    rotations = part.rotations.copy()
    rotations[:, 0] = turned(rotations[:, 0], np.float32(2))
    copy = replace(part, root=part.root + np.float32([9, 0, -4]), rotations=rotations)
    backward = replace(part, root=part.root[::-1], rotations=part.rotations[::-1])
    copied, *others = NearestClip(training).distances([copy, backward, take("box").part(23, 50)])
    assert copied < 0.001
    assert min(others) > 0.01


def test_the_search_does_not_run_from_one_clip_into_the_next(take):
    walk = take("walk")
    search = NearestClip([walk.part(0, 30), walk.part(30, 45), take("box")])
    inside, across = search.distances([walk.part(0, 30), walk.part(12, 45)])
    assert inside < 0.001 < 0.05 < across


def test_a_later_phase_of_one_walk_is_no_variety(take):
    walk = local_poses(take("walk", seconds=6))
    later, other = pose_difference(walk[20:80], walk[30:90]), local_poses(take("walk crouched"))
    assert pose_difference(walk[20:80], other) > 5 * later


def test_fid_agrees_with_the_textbook_formula(random):
    first, second = random.normal(size=(60, 5)), random.normal(size=(40, 5)) @ random.normal(size=(5, 5)) + 1
    one, two = np.cov(first.T), np.cov(second.T)
    expected = np.square(first.mean(0) - second.mean(0)).sum()
    expected += np.trace(one + two - 2 * scipy.linalg.sqrtm(one @ two).real)
    assert scores.frechet_distance(first, second) == pytest.approx(expected)
    assert scores.frechet_distance(first, first) == pytest.approx(0, abs=1e-9)


def test_r_precision_is_chance_for_unrelated_captions(random):
    captions = random.normal(size=(100, 64))
    answers = random.integers(100, size=4000)
    assert scores.r_precision(captions[answers], captions, answers, 1) == 1
    for top in (1, 3):
        unrelated = scores.r_precision(random.normal(size=(4000, 64)), captions, answers, top)
        assert unrelated == pytest.approx(top / 32, abs=0.012)
    assert scores.r_precision(np.zeros((5, 64)), captions, answers[:5], 3) == 0


def corpus_of(clips, *actions):
    """Each action covers all of every clip, and of its mirror image."""
    clips = clips + [clip.mirrored() for clip in clips]
    spans = [Span(index, 0, len(clip)) for index, clip in enumerate(clips)]
    return Corpus(clips, {name: Action(spans, [name] if name else []) for name in actions})


def test_a_sample_has_each_frame_once_whatever_its_mirror_images_and_captions(take, random):
    spans = excerpts.captioned_spans(corpus_of([take("walk", 0), take("walk", 1, 5)], "walk", "stroll", ""))
    assert list(spans) == ["walk", "stroll"]
    chosen = excerpts.sample(spans["walk"] + spans["stroll"], 99, random)
    frames = [(excerpt.take, frame) for excerpt in chosen for frame in range(excerpt.start, excerpt.stop)]
    assert len(frames) == len(set(frames)) == 9 * FPS
    assert len(excerpts.sample(spans["walk"], 2, random)) == 2


def test_a_held_out_copy_or_mirror_image_of_a_training_take_is_left_out(take):
    leaked, new = take("walk", 0), take("walk", 1)
    spans = excerpts.captioned_spans(
        corpus_of([leaked, new], "walk"), [replace(leaked.mirrored(), name="other")]
    )
    assert {span.take for span in spans["walk"]} == {new.name}


def test_a_matching_sample_has_the_lengths_asked_for_without_overlap(take, random):
    spans = excerpts.captioned_spans(corpus_of([take("walk", seed) for seed in range(3)], "walk"))["walk"]
    lengths = [40, 12, 25, 18, 11]
    chosen = excerpts.matching_sample(lengths, [spans] * 5, random)
    assert [len(excerpt.clip) for excerpt in chosen] == lengths
    frames = [(excerpt.take, frame) for excerpt in chosen for frame in range(excerpt.start, excerpt.stop)]
    assert len(frames) == len(set(frames))
    assert all(chosen[one].take != chosen[two].take for one, two in excerpts.comparable_pairs(chosen))


def test_a_wording_that_fits_two_actions_is_a_last_resort():
    actions = {"left": Action([], ["kick", "kick left"]), "any": Action([], ["kick"])}
    assert own_wordings(actions) == {"left": ["kick left"], "any": ["kick"]}


def test_a_table_gives_counts_reasons_and_captions_as_they_are():
    cells = {"model": over_samples([Figure(1, 9), Figure(3, 9)]), "held_out": mean_of([1.0, 2.0])}
    assert cells["held_out"] == Missing("too few (2)")
    line = markdown(Table("", "", "", [Row("", "a|b\n<i>", 1, cells)])).splitlines()[-1]
    assert " ".join(line.split()) == r"| a\|b \<i> | 2.0 ± 1.4 (9) | too few (2) |"
