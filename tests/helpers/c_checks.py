"""What the C API's tests share."""

import subprocess
from pathlib import Path

import numpy as np

from c_api import (
    pose_buffers,
)

ROOT = Path(__file__).parents[2]

JOINTS = 22

SHARED_FIELDS = ["positions", "rotations", "contacts", "heading", "root_delta", "heading_delta"]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_same_poses(c, crowd, python, seconds, tolerance=0):
    poses = pose_buffers(c.crowd_size(crowd), JOINTS)
    for _ in range(round(seconds * 30)):
        c.advance(crowd, 1 / 30)
        c.read_poses(crowd, poses)
        expected = python.advance(1 / 30)
        for name in SHARED_FIELDS:
            got = poses.arrays[name].reshape(np.shape(getattr(expected, name)))
            np.testing.assert_allclose(got, getattr(expected, name), 0, tolerance, err_msg=name)
    assert c.crowd_time(crowd) == python.time
    return poses.arrays
