import json

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, JointTarget, Keyframe, Trajectory, Waypoint

POSED = {"frame_indices": [10], "local_joints_rot": [[[0, 0, 0]] * 27], "root_positions": [[1, 0.9, 2]]}


@pytest.fixture
def load(tmp_path):
    def load_entries(*entries, **options):
        (tmp_path / "goals.json").write_text(json.dumps(entries))
        return ardy_rt.load_constraints(tmp_path / "goals.json", **options)

    return load_entries


def test_our_four_kinds_give_the_motion_of_their_python_forms(model, load, tmp_path):
    source = model.generate(None, 1, seed=1)
    source.save(tmp_path / "source.npz")
    pose = source.pose_at(0.5)
    loaded = load(
        {"type": "waypoint", "time": 1, "position": [1, 2], "heading": 0.5},
        {"type": "trajectory", "times": [0, 0.5], "positions": [[0, 0], [0, 1]]},
        {"type": "keyframe", "time": 1.5, "motion": "source.npz", "motion_time": 0.5, "position": [2, 2]},
        {
            "type": "keyframe",
            "time": 2,
            "root_position": pose.positions[0].tolist(),
            "rotations": pose.rotations.tolist(),
        },
        {"type": "joint-target", "time": 2.5, "joint": "LeftHand", "position": [2, 1, 3]},
    )
    written = [
        Waypoint(1, (1, 2), 0.5),
        Trajectory([0, 0.5], [(0, 0), (0, 1)]),
        Keyframe(1.5, pose, (2, 2)),
        Keyframe(2, pose),
        JointTarget(2.5, "LeftHand", (2, 1, 3)),
    ]
    first, second = (
        model.generate(None, 3, constraints=given, seed=0, cleanup=False) for given in (loaded, written)
    )
    np.testing.assert_allclose(first.positions, second.positions, atol=1e-3)


def test_root2d_frames_are_sorted_into_runs_and_work_with_the_default_model(model, load):
    places = [[0, 9], [0, 1], [5, 5], [0, 2], [0, 3]]
    constraints = load({"type": "root2d", "frame_indices": [40, 20, 21, 22, 21], "root_2d": places})
    run, lone = (constraint.goal(model.figure) for constraint in constraints)
    assert (run.times.tolist(), run.ground[:, 1].tolist()) == ([1, 1.05, 1.1], [1, 3, 2])
    assert (lone.times.tolist(), lone.headings) == ([2], None)
    from_file = model.generate(None, 3, constraints=constraints[1:], seed=0)
    expected = model.generate(None, 3, constraints=[Waypoint(2, (0, 9))], seed=0)
    np.testing.assert_array_equal(from_file.positions, expected.positions)


def test_frames_count_at_the_given_rate(model, load):
    (constraint,) = load({"type": "root2d", "frame_indices": [30], "smooth_root_2d": [[0, 1]]}, fps=60)
    assert constraint.goal(model.figure).times.tolist() == [0.5]


def test_headings_are_angles_or_pairs_of_any_length(model, load):
    path = {"type": "root2d", "frame_indices": [1, 2], "root_2d": [[0, 0]] * 2}
    for given in ([0, np.pi / 2], [[1, 0], [0, 0.5]]):
        (constraint,) = load(path | {"global_root_heading": given})
        np.testing.assert_allclose(constraint.goal(model.figure).headings, [0, np.pi / 2])


@pytest.mark.parametrize(("count", "hips", "fps"), [(27, 0.95, 20), (30, 0.99, 30), (77, 0.99, 30)])
def test_a_pose_of_nvidias_humanoids_is_retargeted_and_sets_the_files_rate(model, load, count, hips, fps):
    entries = (
        {"type": "root2d", "frame_indices": [60], "root_2d": [[0, 1]]},
        {
            "type": "fullbody",
            **POSED,
            "local_joints_rot": [[[0] * 3] * count],
            "root_positions": [[1, hips, 2]],
        },
    )
    path, pose = (constraint.goal(model.figure) for constraint in load(*entries))
    np.testing.assert_allclose(
        [joint.position for joint in pose.joints], model.skeleton.rest_pose()[0], atol=0.06
    )
    assert (path.times[0], pose.times[0]) == (60 / fps, 10 / fps)
    assert load(*entries, fps=60)[0].goal(model.figure).times[0] == 1


def test_a_pose_of_an_unknown_skeleton_is_named(model, load):
    with pytest.raises(
        ArdyError, match=r"entry 1: .*frame 10 has 31 joints, but this model's skeleton has 22"
    ):
        model.generate(
            None, 1, constraints=load({"type": "fullbody", **POSED, "local_joints_rot": [[[0] * 3] * 31]})
        )


def test_keyframes_read_their_motion_once(model, load, tmp_path, monkeypatch):
    model.generate("walk", 1).save(tmp_path / "take.bvh")
    read, reads = ardy_rt.formats.read, []
    monkeypatch.setattr(ardy_rt.formats, "read", lambda *given: reads.append(given) or read(*given))
    assert (
        len(load(*({"type": "keyframe", "time": t, "motion": "take.bvh", "motion_time": t} for t in (0, 1))))
        == 2
    )
    assert len(reads) == 1


def test_a_file_from_windows_loads(tmp_path):
    (tmp_path / "a.json").write_bytes(
        b'\xef\xbb\xbf[\r\n{"type": "waypoint", "time": 1, "position": [3, 4]}\r\n]\r\n'
    )
    assert ardy_rt.load_constraints(tmp_path / "a.json")[0].position.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (3, "must be an object"),
        ({"type": "teleport"}, "one of waypoint, .*not 'teleport'"),
        ({"type": "waypoint", "time": 1}, "lacks position"),
        ({"type": "waypoint", "time": -1, "position": [0, 0]}, "must not be negative"),
        (
            {"type": "waypoint", "time": 1, "position": [0, 0, 0, 0]},
            r"position \(x, z\) must be numbers of shape \[2\]",
        ),
        ({"type": "waypoint", "time": 1, "position": [0, 0], "haeding": 1}, "no 'haeding'"),
        ({"type": "trajectory", "times": [1, 1], "positions": [[0, 0]] * 2}, "times must rise"),
        ({"type": "joint-target", "time": 1, "joint": "Head"}, "a position or a rotation"),
        ({"type": "keyframe", "time": 1, "motion": "gone.npz", "motion_time": 0}, "gone.npz"),
        ({"type": "keyframe", "time": 1, "motion": "a\0.npz", "motion_time": 0}, "no file can have"),
        ({"type": "root2d", "frame_indices": [1.5], "root_2d": [[0, 0]]}, "one is 1.5"),
        ({"type": "root2d", "frame_indices": [1, 2], "root_2d": [[0, 0]]}, r"root_2d must be .*\[2, 2\]"),
        ({"type": "root2d", "frame_indices": [1], "root_2d": [[0, float("nan")]]}, "must be finite"),
        ({"type": "root2d", "frame_indices": [1]}, "lacks root_2d"),
        (
            {"type": "root2d", "frame_indices": [1], "root_2d": [[0, 0]], "global_root_heading": [[0, 0]]},
            "points nowhere",
        ),
        ({"type": "end-effector", "joint_names": ["Head"], **POSED}, "joint_names must be a list from"),
    ],
)
def test_a_bad_entry_is_named(load, entry, cause):
    with pytest.raises(ArdyError, match=f"goals.json', entry 2: .*{cause}"):
        load({"type": "left-hand", **POSED}, entry)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[{]", "not valid JSON: .* line 1"),
        (b"[\n// walk\n]", "line 2, column 1, which has '// walk'.* no comments"),
        (b"{}", "JSON array"),
        (b'[{"type": "waypoint", "time": 2, "position": [1, 2], "time": 4}]', "gives 'time' twice"),
        ("[]".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(ArdyError, match=cause):
        ardy_rt.load_constraints(tmp_path / "a.json")
