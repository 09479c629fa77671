"""Checks that examples/c/steer.c printed the same poses on every system: compare_poses.py FIRST OTHER..."""

import math
import sys
from pathlib import Path

# Metres. Each system's sin, exp and log round in their own way.
TOLERANCE = 1e-4


def read(path):
    rows = [line.split() for line in Path(path).read_text("utf-8").splitlines()]
    return {(second, joint): [float(value) for value in place] for second, joint, *place in rows}


first = read(sys.argv[1])
for other_path in sys.argv[2:]:
    other = read(other_path)
    assert other.keys() == first.keys(), f"{other_path} has other joints or times"
    distances = [math.dist(first[key], other[key]) for key in first]
    print(f"{other_path}: {len(distances)} joint positions, at most {1000 * max(distances):.4f} mm apart")
    assert all(distance <= TOLERANCE for distance in distances)
