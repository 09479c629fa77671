"""Other people's readers, as judges of the files that we write."""

import json
import shutil
import subprocess
from pathlib import Path

import bvhio
import numpy as np
import pytest

SCRIPTS = Path(__file__).parents[1] / "gltf"


def _run_in_node(package, script, *arguments):
    if not (shutil.which("node") and (SCRIPTS / "node_modules" / package).is_dir()):
        pytest.skip("needs Node.js and `npm install --prefix tests/gltf`")
    return json.loads(
        subprocess.run(["node", SCRIPTS / script, *arguments], stdout=subprocess.PIPE, check=True).stdout
    )


def validate(path):
    return _run_in_node("gltf-validator", "validate.js", path)


def play_in_three_vrm(pairs):
    """For each avatar and animation, the positions [T, 3] of each human bone."""
    played = _run_in_node("@pixiv/three-vrm", "play_vrm.mjs", *(path for pair in pairs for path in pair))
    return [{bone: np.array(places) for bone, places in each.items()} for each in played]


def positions_by_bvhio(path, names, frames):
    root = bvhio.readAsHierarchy(str(path))
    joints = {joint.Name: joint for joint, _, _ in root.layout()}
    positions = []
    for frame in frames:
        root.loadPose(frame)
        positions.append([tuple(joints[name].PositionWorld) for name in names])
    return np.array(positions)
