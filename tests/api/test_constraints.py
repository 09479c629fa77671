import time

import numpy as np
import pytest

import ardy_rt
from ardy_rt import (
    ArdyError,
    JointTarget,
    Keyframe,
    MissedConstraintWarning,
    Motion,
    Rig,
    Trajectory,
    Waypoint,
)
from sample_rigs import write_character

pytestmark = pytest.mark.filterwarnings("error::ardy_rt.MissedConstraintWarning")


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig.load(write_character(tmp_path_factory.mktemp("rig"), "rigify.glb"))


@pytest.mark.parametrize("foreign", ["axes", "bones", "rig"])
def test_a_foreign_pose_is_retargeted_as_a_keyframe_and_as_a_start(model, rig, tmp_path, foreign):
    ours = model.generate("crouch", 2, seed=0, heading=1)
    ours.save(tmp_path / "a.bvh", axes="z-up", rate=60)
    giant = ardy_rt.Skeleton(ours.skeleton.names, ours.skeleton.parents, 2 * ours.skeleton.offsets)
    theirs = (
        Motion.load(tmp_path / "a.bvh")
        if foreign == "axes"
        else ours.retarget(rig if foreign == "rig" else giant)
    )
    place = ours.root_positions[30, ::2]
    posed = model.generate("stand still", 3, seed=0, constraints=[Keyframe(2, theirs.pose_at(1.5), place)])
    np.testing.assert_allclose(posed.positions[40], ours.positions[30], atol=0.05)
    expected, got = (model.generate("crouch", 0.2, seed=0, start=start).positions for start in (ours, theirs))
    np.testing.assert_allclose(got, expected, atol=0.05)


def test_a_pose_that_is_no_humanoid_is_refused(model):
    stick = Motion(ardy_rt.Skeleton(["a"], [-1], [(0, 1, 0)]), 20, [(0, 1, 0)], [[(0, 0, 0, 1)]], [[0] * 4])
    for options in ({"start": stick}, {"constraints": Keyframe(1, stick.pose_at(0))}):
        with pytest.raises(ArdyError, match="not on this model's skeleton, and cannot be retargeted"):
            model.generate("walk", **options)


def test_characters_start_where_their_constraints_do(model):
    here = model.generate("walk", 2, seed=0, constraints=Trajectory([0, 3], [(0, 0), (0, 3)], [0, 0]))
    path = Trajectory([0, 3], [(10, 10), (13, 10)], [np.pi / 2] * 2)
    there = model.generate("walk", 2, seed=0, constraints=path)
    np.testing.assert_allclose(
        there.positions, here.positions[..., ::-1] * (1, 1, -1) + (10, 0, 10), atol=1e-3
    )
    with model.crowd(1, "walk", seed=0, realtime=False, constraints=path) as crowd:
        np.testing.assert_allclose(crowd.advance(0).positions[0], there.positions[0], atol=1e-3)
        crowd.advance(1)
        crowd.add(), crowd.add(position=(50, 0))
        np.testing.assert_allclose(
            crowd.advance(0).positions[:, 0, ::2], [(11, 10), (11, 10), (50, 0)], atol=0.3
        )
    reaching = model.generate("stand still", 1, seed=0, constraints=JointTarget(0, "LeftHand", (20, 1.2, -5)))
    assert reaching.constraint_errors[0] < 0.05


@pytest.mark.parametrize(
    ("constraints", "options", "cause"),
    [
        (
            [Waypoint(2, (0, 100))],
            {},
            r"constraints\[0\] cannot .* 100 m from the start, which would take 50 m/s",
        ),
        (
            [Waypoint(4, (0, 30)), Waypoint(3, (0, 0), label="door")],
            {},
            "30 m from door, which would take 30 m/s",
        ),
        ([Trajectory([0, 4, 5], [(0, 0), (0, 0), (40, 0)])], {}, "at 5 s it is 40 m from an earlier point"),
        ([Trajectory(np.arange(99) / 20, np.arange(99)[:, None] * (1, 0))], {}, "20 m/s"),
        ([JointTarget(1, "LeftHand", (30, 120, 40))], {}, "50 m/s"),
        ([Waypoint(0, (3, 4))], {"position": (0, 0)}, "5 m from the start, and there is no time"),
    ],
)
def test_the_impossible_is_refused_unless_checks_are_off(model, constraints, options, cause):
    for begin in (lambda **given: model.generate("walk", 6, **given), model.stream):
        with pytest.raises(ArdyError, match=cause):
            begin(constraints=constraints, **options)
    assert (
        max(model.generate("walk", 6, constraints=constraints, check=False, **options).constraint_errors) > 1
    )


def test_misses_make_one_warning_and_what_is_overridden_is_not_refused(model):
    asked = [
        Waypoint(1, (90, 0)),
        Trajectory([0, 2], [(0, 0), (0, 2)]),
        JointTarget(1.5, "Head", (0, 3, 1.5)),
    ]
    expected = r"^constraints\[0\] is missed by 90.\d\d m at 1 s in sample \d; constraints\[2\] is missed by 1.\d\d m"
    with pytest.warns(MissedConstraintWarning, match=expected) as caught:
        model.generate("walk", 2, seed=0, num_samples=3, constraints=asked)
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(MissedConstraintWarning, match="at 9 s, after the clip's end"):
        model.generate("walk", 2, constraints=Waypoint(9, (0, 900)))


def test_targets_are_met_on_the_rig_itself(model, rig):
    hand, foot = (0.9, 1.7, 3.3), (0.35, 0.5, 3.3)
    asked = [Waypoint(2, (0.5, 3)), JointTarget(3, "LeftHand", hand), JointTarget(4.5, "RightFoot", foot)]
    motion = model.generate("stand still", 6, seed=0, constraints=asked, rig=rig, position=(0, 2))
    at = motion.positions[[60, 90], [rig.skeleton.index("DEF-hand.L"), rig.skeleton.index("DEF-foot.R")]]
    np.testing.assert_allclose(at, [hand, foot], atol=0.002)
    assert motion.rig is rig
    np.testing.assert_allclose(motion.root_positions[40, ::2], (0.5, 3), atol=0.002)
    assert np.linalg.norm(np.diff(motion.positions, axis=0), axis=-1).max() < 0.3


def test_retargeting_reports_the_rigs_own_misses(model, rig):
    motion = model.generate("walk", 6, seed=0, constraints=JointTarget(5, "LeftHand", (0.3, 1.2, 6)))
    with pytest.warns(MissedConstraintWarning, match="on the rig; give `generate` the rig"):
        rigged = motion.retarget(rig)
    hand = rigged.positions[100, rig.skeleton.index("DEF-hand.L")]
    assert rigged.constraint_errors == [pytest.approx(np.linalg.norm(hand - (0.3, 1.2, 6)))]


def test_time_is_in_proportion_to_the_number_of_waypoints(model):
    def seconds_each(count):
        waypoints = [
            Waypoint(index / 20, (0, index / 20)) for index in np.random.default_rng(0).permutation(count)
        ]
        started = time.thread_time()
        model.generate("walk", count / 20, seed=0, constraints=waypoints, steps=1, check=False)
        return (time.thread_time() - started) / count

    assert seconds_each(16_000) < 3 * seconds_each(1000)


@pytest.mark.parametrize(("before", "after"), [(True, True), (True, False), (False, True)])
def test_a_clip_goes_on_from_where_its_start_ends_whichever_is_on_a_rig(model, rig, before, after):
    start = model.generate("walk", 20, seed=0, position=(8, 8), rig=rig if before else None)
    sequel = model.generate("walk", 1, seed=0, start=start, rig=rig if after else None)
    last, first = start.root_positions[-2:, ::2], sequel.root_positions[0, ::2]
    assert np.linalg.norm(first - (2 * last[1] - last[0])) < 0.06


def test_a_brief_miss_of_a_long_path_is_reported(model):
    path = Trajectory([0, 10, 10.15, 10.3, 19], [(0, 0), (0, 10), (1.8, 10), (0, 10.3), (0, 19)])
    with pytest.warns(MissedConstraintWarning, match="m at worst"):
        (miss,) = model.generate("walk", 20, seed=0, constraints=[path]).constraint_errors
    assert miss < 0.05 < miss.worst[0]


def test_the_hips_rotation_at_the_start_gives_the_heading(model):
    turned = JointTarget(0, "Hips", (5, 0.95, 5), (0, 1, 0, 0))
    motion = model.generate("stand still", 2, seed=0, constraints=[turned])
    assert np.cos(motion.headings).max() < -0.9


def test_one_warning_names_the_sample_that_misses_on_a_rig(model, rig):
    with pytest.warns(MissedConstraintWarning, match=r"in sample \d on the rig") as warned:
        model.generate(
            "stand still", 2, num_samples=3, rig=rig, constraints=[JointTarget(1, "LeftHand", (0, 6, 0))]
        )
    assert len(warned) == 1


def test_each_sample_has_the_misses_that_it_has_alone(model):
    pose = model.generate("crouch", 2, seed=0).pose_at(1.5)
    constraints = [
        Trajectory([0, 3], [(0, 0), (1, 2)], [0, 1]),
        Keyframe(1, pose, (0.3, 0.2, 0.7)),
        JointTarget(1.5, "LeftHand", (1, 1, 1), (0, 0, 0, 1), hold=0.2),
        Waypoint(2.5, (1, 2)),
    ]

    def misses(**options):
        motions = model.generate("walk", 2, constraints=constraints, check=False, **options)
        return [[(miss, miss.angle, *miss.worst) for miss in each.constraint_errors] for each in motions]

    together = misses(seed=4, num_samples=3)
    np.testing.assert_allclose(together, [misses(seed=seed, num_samples=1)[0] for seed in (4, 5, 6)])
    assert np.isnan(together[0][3]).all()
