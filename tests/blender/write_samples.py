"""Puts generated clips on every sample rig, prints how faithful they are, and writes one of each for Blender.

PYTHONPATH=tests/helpers python tests/blender/write_samples.py build/blender
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np

import ardy_rt
from ardy_rt.geometry.conventions import METRES_PER_UNIT
from sample_rigs import limb_errors, slide_ratio, sole_heights

PROMPTS = ("a person walks forward", "run", "crouch", "jump", "kick", "dance", "turn left", "stand still")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    model = ardy_rt.load(backend="cpu")
    clips = [model.generate(prompt, 5, seed=1) for prompt in PROMPTS]
    for extension in ("glb", "bvh", "npz"):
        clips[0].save(folder / f"mannequin.{extension}")
    data = Path(os.environ["ARDY_TEST_DATA"])
    warnings.filterwarnings("ignore", ".*slides by")
    print(
        "| Rig | Limbs, mean | Worst in the walk | Worst in all | Slide in the walk | Worst slide | Deepest sole |"
    )
    for path in sorted(data.glob("rigs/*.glb")) + sorted(data.glob("mocap/bvh-samples/*.bvh")):
        rig = ardy_rt.Rig.load(path)
        motions = [clip.retarget(rig) for clip in clips]
        errors = np.array([limb_errors(*pair) for pair in zip(clips, motions, strict=True)])
        slides = [slide_ratio(*pair) for pair in zip(clips, motions, strict=True)]
        angles = " | ".join(f"{value:.1f}°" for value in (errors.mean(), errors[0].max(), errors.max()))
        frames = [
            frame for each in motions for frame in zip(each.root_positions, each.rotations, strict=True)
        ]
        depth = f"{-100 * sole_heights(rig, frames).min():.1f} cm" if rig.skeleton.soles else ""
        print(f"| `{path.name}` | {angles} | {slides[0]:.2f} | {max(slides):.2f} | {depth} |")
        for extension in ("glb", "bvh"):
            motions[0].save(folder / f"{path.stem}.{extension}")
        motions[0].save(folder / f"{path.stem}.npz")
        if path.suffix == ".bvh":
            # The rig's own hierarchy is in the rig's own units and axes.
            axes = "z-up" if rig.contents.to_y_up[0] else "y-up"
            (units,) = (
                name for name, size in METRES_PER_UNIT.items() if size == rig.contents.metres_per_unit
            )
            motions[0].save(folder / f"{path.stem}.bvh.npz", axes=axes, units=units)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
