"""Measures loops' seams against their other frames, in files that are saved and read back.

python benchmarks/loops.py [--rig FILE] [--rate HZ] [--in-place] [ACTION ...]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import ardy_rt
from ardy_rt import Motion
from ardy_rt.rigs.retargeting import legs_of


def seam_roughness(loop: Motion) -> float:
    """The joints' mean acceleration where the loop starts again, over the 95th percentile of its other frames."""
    again = loop.join(loop, blend_seconds=0).positions.astype(float)
    accelerations = np.linalg.norm(np.diff(again[: len(loop) + 1], 2, axis=0), axis=-1).mean(axis=1)
    return float(accelerations[-1] / np.percentile(accelerations[:-1], 95))


def slide(motion: Motion) -> float:
    """The mean speed, in cm/s, of the slower of a foot's planted points."""
    feet = motion.positions[:, [joint for leg in legs_of(motion.skeleton) for joint in leg[2:]], ::2]
    speeds = 100 * motion.fps * np.linalg.norm(np.diff(feet, axis=0), axis=-1)
    slower = np.where(motion.contacts[1:] & motion.contacts[:-1], speeds, np.inf).reshape(-1, 2).min(axis=1)
    return float(slower[slower < np.inf].mean()) if (slower < np.inf).any() else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("actions", nargs="*", help="default: all")
    parser.add_argument("--duration", type=float, default=3)
    parser.add_argument("--rig", type=ardy_rt.Rig.load)
    parser.add_argument("--rate", type=float)
    parser.add_argument("--in-place", dest="root", action="store_const", const="in-place", default="hips")
    arguments = parser.parse_args()
    model = ardy_rt.load(backend="cpu", threads=1)
    kinds: dict[str, list[tuple[float, ...]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.actions or model.actions:
            loop = model.generate(name, arguments.duration, loop=True, seed=0, rig=arguments.rig)
            plain = model.generate(name, 12, seed=0, rig=arguments.rig).trim(4)
            loop.save(path := Path(folder, "loop.npz"), rate=arguments.rate, root=arguments.root)
            row = (len(loop) - 1) / loop.fps, seam_roughness(Motion.load(path)), slide(loop), slide(plain)
            kinds.setdefault(model.actions[name].kind, []).append(row)
            print(
                f"{name:22} {row[0]:5.2f} s, seam {row[1]:.2f}, slide {row[2]:.1f} against {row[3]:.1f} cm/s"
            )
    print("| Kind | Actions | Seconds | Seam: median | worst | Slide in loops | in plain clips |")
    for kind, rows in kinds.items():
        seconds, seams, ours, plains = np.transpose(rows)
        print(
            f"| {kind} | {len(rows)} | {seconds.min():.1f} to {seconds.max():.1f}"
            f" | {np.median(seams):.2f} | {seams.max():.2f}"
            f" | {np.nanmean(ours):.1f} cm/s | {np.nanmean(plains):.1f} cm/s |"
        )


if __name__ == "__main__":
    main()
