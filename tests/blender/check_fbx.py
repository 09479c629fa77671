"""Checks FBX against Blender in both directions, and prints the worst joint errors.

python tests/blender/check_fbx.py build/fbx .venv-blender/bin/python
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import ardy_rt
from ardy_rt import Motion, Rig, Skeleton
from ardy_train.humanoid import HUMANOID

TOLERANCE_METRES = 1e-3
SKINNED = ("blender", "metres", "mixamo")
# Metres, on average. Retargeting needs the rest pose too, which must be guessed in part if the file has no skin.
RETARGETED_WITHIN = dict.fromkeys((*SKINNED, "bind_pose_only"), 1e-3) | {
    "mixamo_skinless": 0.02,
    "skinless": 0.06,
}


def save(motion, stem, extension):
    for each in (extension, "npz"):
        motion.save(f"{stem}.{each}")
    return f"{stem}.{extension}"


def barefoot(motion):
    """Without the soles that a mesh shows, which retargeting would use."""
    own = motion.skeleton
    bones = Skeleton(
        own.names, own.parents, own.offsets, rest_rotations=own.rest_rotations, mapping=own.mapping
    )
    return Motion(bones, motion.fps, motion.root_positions, motion.rotations, motion.contacts)


def write(motion, stem):
    """As FBX, with where the vertices should be in the last frame."""
    if motion.rig:
        np.save(f"{stem}.vertices.npy", motion.rig.contents.skin().at(motion, len(motion) - 1))
    return save(motion, stem, "fbx")


def main(folder, blender):
    def in_blender(script, files):
        subprocess.run([blender, Path(__file__).with_name(script), *files], check=True)

    folder.mkdir(parents=True, exist_ok=True)
    model = ardy_rt.load(backend="cpu", threads=1)
    roll = model.generate([(0, "run"), (1.5, "roll"), (3, "walk")], 5, seed=1, heading=1).trim(0.9, 4.9)
    mannequin = Rig.load(save(roll, folder / "figure", "glb"))
    roll.text = "roll"
    motions = {"mannequin": roll.retarget(mannequin)}
    if data := os.environ.get("ARDY_TEST_DATA"):
        for path in sorted(Path(data).glob("rigs/*.glb")):
            motions[path.stem] = roll.resampled(30).retarget(Rig.load(path))
    in_blender("export_fbx.py", [save(motion, folder / name, "glb") for name, motion in motions.items()])

    written, has_failed = [], False
    for name, motion in motions.items():
        surface = Rig.load(folder / f"{name}.glb").contents.skin()
        written.append(write(motion, folder / f"ours_{name}"))
        for style, tolerance in RETARGETED_WITHIN.items():
            read = Motion.load(path := folder / f"{name}.{style}.fbx", animation=motion.text)
            assert (read.fps, len(read)) == (motion.fps, len(motion)), read
            joints = [read.skeleton.index(joint) for joint in motion.skeleton.names]
            error = np.linalg.norm(read.positions[:, joints] - motion.positions, axis=-1).max()
            ours, theirs = (
                each.retarget(HUMANOID).positions
                for each in (motion if style in SKINNED else barefoot(motion), read)
            )
            off = np.linalg.norm(ours - theirs, axis=-1).mean()
            if style in SKINNED:
                rig = Rig.load(path)
                gaps, _ = KDTree(surface.at_rest()).query(rig.contents.skin().at_rest())
                error = max(error, gaps.max())
                written.append(write(roll.retarget(rig), folder / f"on_{path.stem}"))
            print(
                f"{path.name}: read within {1000 * error:.4f} mm; retargeted, a mean of {1000 * off:.1f} mm off"
            )
            has_failed |= bool(error > TOLERANCE_METRES or off > tolerance)
    in_blender("check_import.py", written)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
