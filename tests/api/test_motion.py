import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from ardy_rt import ArdyError, formats
from ardy_rt.geometry.figures import figures
from ardy_rt.motion import Motion
from ardy_train.humanoid import HUMANOID
from sample_motions import flailing, gliding


def test_positions_and_headings_follow_from_the_rotations():
    bowing_to_the_left = Rotation.from_euler("YX", [90, 100], degrees=True).as_quat()
    motion = gliding([(1, 0.97, 2)], bowing_to_the_left)
    assert motion.headings == pytest.approx([np.pi / 2])
    hand, hips = motion.positions[0, HUMANOID.index("LeftHand")], motion.positions[0, 0]
    assert hips == pytest.approx((1, 0.97, 2))
    assert hand[2] == pytest.approx(2 - 0.72)


def test_length_and_duration():
    motion = flailing(frames=100)
    assert (len(motion), motion.duration, motion.constraint_errors) == (100, 5.0, [])


def test_a_pose_on_a_frame_is_that_frame_and_the_last_one_holds():
    motion = flailing()
    for seconds, frame in [(0, 0), (0.35, 7), (1.95, 39), (motion.duration, 39)]:
        pose = motion.pose_at(seconds)
        np.testing.assert_allclose(pose.positions, motion.positions[frame], atol=1e-5)
        np.testing.assert_array_equal(pose.contacts, motion.contacts[frame])


def test_a_pose_between_frames_turns_the_short_way_and_keeps_bone_lengths():
    motion = flailing(fps=2)
    pose = motion.pose_at(1.15)
    for joint in range(len(HUMANOID)):
        expected = Slerp([1.0, 1.5], Rotation.from_quat(motion.rotations[2:4, joint]))(1.15)
        assert (expected.inv() * Rotation.from_quat(pose.rotations[joint])).magnitude() < 1e-5
    np.testing.assert_allclose(pose.positions[0], (0.7, 0.3) @ motion.root_positions[2:4], atol=1e-6)
    bones = np.linalg.norm(pose.positions[1:] - pose.positions[HUMANOID.parents[1:]], axis=1)
    np.testing.assert_allclose(bones, np.linalg.norm(HUMANOID.offsets[1:], axis=1), atol=1e-5)


@pytest.mark.parametrize("seconds", [-0.01, 2.01, np.nan, np.inf])
def test_a_time_outside_the_clip_is_refused(seconds):
    with pytest.raises(ArdyError, match="lasts 2 s"):
        flailing().pose_at(seconds)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fps": 0}, "fps must be positive"),
        ({"fps": np.nan}, "fps must be positive"),
        ({"root_positions": np.zeros((0, 3))}, "at least one frame"),
        ({"root_positions": np.zeros(3)}, r"root_positions must have shape \[T, 3\]"),
        ({"root_positions": [(0, 0, 0), (0, np.nan, 0)]}, "frame 1 is not"),
        ({"rotations": np.ones((2, 21, 4))}, r"rotations must have shape \[2, 22, 4\], not \[2, 21, 4\]"),
        ({"rotations": np.zeros((2, 22, 4))}, "unit quaternions"),
        ({"contacts": "none"}, "contacts must be an array of numbers"),
        ({"headings": [0.0]}, r"headings must have shape \[2\]"),
    ],
)
def test_bad_arrays_are_named(change, message):
    good = flailing(frames=2)
    arguments = {name: getattr(good, name) for name in ("fps", "root_positions", "rotations", "contacts")}
    with pytest.raises(ArdyError, match=message):
        Motion(HUMANOID, **arguments | change)


@pytest.mark.parametrize("extension", [each for each in formats.WRITABLE if each != ".vrm"])
def test_one_frame_with_odd_text_saves_under_an_upper_case_extension(tmp_path, extension):
    path = tmp_path / f"clip{extension.upper()}"
    formats.check_writable(path)
    assert not list(tmp_path.iterdir())
    skeleton = figures()["G1Skeleton34"].skeleton if extension == ".csv" else HUMANOID
    flailing(skeleton, frames=1, text='"歩く"\n{\\} \udc80').save(str(path))
    signatures = {
        ".gltf": b"{",
        ".glb": b"glTF",
        ".bvh": b"HIERARCHY",
        ".npz": b"PK",
        ".gif": b"GIF89a",
        ".vrma": b"glTF",
        ".fbx": b"Kaydara FBX Binary",
        ".csv": b"0.000000000000000000e+00,",
    }
    assert path.read_bytes().startswith(signatures[extension])


@pytest.mark.parametrize("name", ["clip.dae", "clip"])
def test_an_unknown_extension_lists_the_known_ones(tmp_path, name):
    for attempt in (formats.check_writable, flailing().save):
        with pytest.raises(ArdyError, match=r"\.glb, \.bvh, \.npz, \.gif"):
            attempt(tmp_path / name)
    with pytest.raises(ArdyError, match=r"\.bvh, \.npz"):
        Motion.load(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_missing_folders_and_files_are_named(tmp_path):
    with pytest.raises(ArdyError, match="there is no folder"):
        formats.check_writable(tmp_path / "missing" / "clip.glb")
    for extension in formats.READABLE:
        with pytest.raises(ArdyError, match="No such file"):
            Motion.load(tmp_path / f"missing{extension}")


def test_writers_and_pillow_load_only_when_used():
    script = "import sys, ardy_rt.motion; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    writers = {f"ardy_rt.{name}" for name in ("io.bvh", "io.npz", "io.csv", "io.gltf_file", "preview")}
    assert not set(loaded.split()) & {"PIL", "scipy", "torch", *writers}
