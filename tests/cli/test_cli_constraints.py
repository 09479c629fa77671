"""Constraint files that users have brought, through the command."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from ardy_rt import Motion, load_constraints
from ardy_rt.cli import main
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.figures import figure_with
from ardy_rt.geometry.goals import Figure
from sample_rigs import limb_errors


@pytest.fixture
def generate(shared_data, tmp_path, capsys):
    def run(name, *flags, prompt="stand still"):
        """The clip if there is one, and what went to standard error."""
        file, output = shared_data / "cases" / f"{name}.json", tmp_path / "a.npz"
        status = main(
            ["generate", prompt, "--seed", "0", "--constraints", str(file), "-o", str(output), *flags]
        )
        assert output.exists() == (status == 0)
        return Motion.load(output) if status == 0 else None, capsys.readouterr().err

    return run


def place(motion, seconds, joint):
    return motion.pose_at(seconds).positions[motion.skeleton.index(joint)]


@pytest.mark.parametrize(
    ("name", "flags", "seconds", "joint", "expected"),
    [
        ("away_from_origin", "", 0, "Hips", (10, np.nan, 10)),
        ("elbow_target", "", 3, "LeftForeArm", (0.45, 1.4, 0)),
        ("kimodo_30fps_waypoints", "--constraints-fps 30 --duration 6", 3, "Hips", (-1.169, np.nan, 1.533)),
    ],
)
def test_a_place_is_reached(generate, name, flags, seconds, joint, expected):
    motion, printed = generate(name, *flags.split())
    assert not printed
    assert np.nanmax(np.abs(place(motion, seconds, joint) - expected)) < 0.05


@pytest.mark.parametrize(
    ("name", "is_made", "message"),
    [
        (
            "impossible",
            False,
            "entry 1 cannot be met: at 2 s it is 269.3 m from the start, which would take 134.6 m/s",
        ),
        ("repeated-key", False, "gives 'time' twice"),
        ("kimodo_30fps_waypoints", False, "if it does not count 20 frames a second, give --constraints-fps"),
        ("under-floor", True, "entry 1 is missed by 0."),
    ],
)
@pytest.mark.filterwarnings("always::ardy_rt.MissedConstraintWarning")
def test_what_cannot_be_done_is_named(generate, name, is_made, message):
    motion, printed = generate(name)
    assert (motion is not None) == is_made
    assert message in printed


def test_a_keyframe_from_a_z_up_file_is_upright(generate):
    motion, printed = generate("zup-keyframe")
    assert not printed
    assert place(motion, 2, "Head")[1] > 1.3 and place(motion, 2, "LeftFoot")[1] < 0.3


def test_headings_as_pairs_are_faced(generate):
    motion, printed = generate("kimodo_heading_cos_sin", prompt="walk")
    assert not printed
    np.testing.assert_allclose(motion.headings[[40, 80]], [0, np.pi / 2], atol=0.2)


def test_kimodos_poses_are_taken_at_its_own_rate(generate, shared_data):
    file = shared_data / "cases" / "kimodo_soma_fullbody.json"
    (entry,) = json.loads(file.read_text())
    rotations, contacts = quaternions.from_rotation_vectors(entry["local_joints_rot"]), np.zeros((2, 4))
    asked = Motion(figure_with(30).skeleton, 30, entry["root_positions"], rotations, contacts)

    motion, printed = generate(file.stem, prompt="")
    assert not printed
    frames = np.rint(np.array(entry["frame_indices"]) / 30 * motion.fps).astype(int)
    taken = motion.with_frames(30, motion.root_positions[frames], motion.rotations[frames], contacts)
    np.testing.assert_allclose(taken.root_positions[:, ::2], entry["smooth_root_2d"], atol=0.01)

    # A checkpoint with random weights meets nothing, so Core is judged by what it is asked.
    core = figure_with(27)
    goals = [
        each.goal(Figure(core.skeleton, core.left_hip, core.right_hip, 20)) for each in load_constraints(file)
    ]
    on_core = SimpleNamespace(
        skeleton=core.skeleton,
        positions=np.array([[joint.position for joint in goal.joints] for goal in goals]),
    )
    assert max(limb_errors(asked, each).max() for each in (taken, on_core)) < 5
