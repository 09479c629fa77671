"""How well characters follow slopes and stairs: planted feet, clearance, sliding and pops.

python benchmarks/terrain.py [--seeds N] [--rig FILE] [--picture FILE.png]
"""

import argparse
import math

import numpy as np
from numpy.typing import NDArray

import ardy_rt
from ardy_rt import Motion, Terrain
from ardy_rt.rigs.retargeting import joints_of

SPACING, START, LENGTH = 0.02, 1.5, 6.0  # metres: between samples, before the climb, and of it
RISE, TREAD = 0.17, 0.28
GAITS = {"walk": 8.0, "run": 3.5}  # seconds
IN_PLACE = ["stand still", "jump", "kneel", "lie on your back"]


def grounds() -> dict[str, Terrain]:
    along = np.clip(np.arange(0, START + LENGTH + 1, SPACING) - START, 0, LENGTH)[:, None]
    shapes = {"slope": along * math.tan(math.radians(25)), "stairs": np.ceil(along / TREAD - 1e-9) * RISE}
    return {
        f"{name} {way}": Terrain(sign * heights, SPACING)
        for name, heights in shapes.items()
        for way, sign in (("up", 1), ("down", -1))
    }


def feet(motion: Motion) -> NDArray[np.float32]:
    """[T, 4, 3], in the order of the contacts."""
    legs = joints_of(motion.skeleton).legs
    return motion.positions[:, [joint for leg in legs for joint in (leg.ankle, leg.toe or leg.ankle)]]


def measures(motion: Motion, flat: Motion, terrain: Terrain) -> list[NDArray[np.floating]]:
    """In metres and frames, against the same motion on the `flat`."""
    ours, theirs, planted = feet(motion), feet(flat), flat.contacts
    over = ours[..., 1] - terrain.height_at(ours[..., 0], ours[..., 2])
    # As a game shows it, between frames.
    between = np.concatenate([ours[:-1] + share * np.diff(ours, axis=0) for share in (0, 1 / 3, 2 / 3)])
    inside = terrain.height_at(between[..., 0], between[..., 2]) - between[..., 1]
    slide = np.linalg.norm(np.diff(ours - theirs, axis=0)[..., ::2], axis=-1)[planted[1:] & planted[:-1]]
    jolts = [
        np.linalg.norm(np.diff(each, 2, axis=0), axis=-1).ravel()
        for each in (motion.root_positions, flat.root_positions, ours, theirs)
    ]
    return [np.abs(over - theirs[..., 1])[planted], inside.clip(0).ravel(), slide, *jolts]


def draw(rows: dict[str, tuple[Motion, Terrain]], path: str) -> None:
    """Side views, with the ground and the paths of the toes and the pelvis."""
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(math.ceil(len(rows) / 2), 2, figsize=(15, 2.6 * len(rows)), squeeze=False)
    for plot, (label, (motion, terrain)) in zip(axes.flat, rows.items(), strict=False):
        along = np.arange(START - 0.3, START + 3.7, 0.005)
        ground = terrain.height_at(0, along)
        plot.fill_between(along, ground, ground.min() - 0.2, color="0.8")
        travel = np.ptp(motion.root_positions[:, 2])
        for pose in motion.positions[:: max(round(0.55 * len(motion) / travel), 3) if travel > 3 else 38]:
            for joint, parent in list(enumerate(motion.skeleton.parents))[1:]:
                colour = "C0" if "left" in motion.skeleton.names[joint].lower() else "C3"
                plot.plot(*pose[[joint, parent]][:, [2, 1]].T, color=colour)
        for path_of in (motion.root_positions, feet(motion)[:, 1], feet(motion)[:, 3]):
            plot.plot(path_of[:, 2], path_of[:, 1], ".-", color="0.3", linewidth=0.5, markersize=3)
        plot.set(title=label, xlim=along[[0, -1]], ylim=(ground.min() - 0.2, ground.max() + 1.5), aspect=1)
    figure.savefig(path, dpi=80, bbox_inches="tight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rig", type=ardy_rt.Rig.load)
    parser.add_argument("--picture")
    parser.add_argument("--prompts", nargs="+", default=[*GAITS, *IN_PLACE])
    given = parser.parse_args()
    model = ardy_rt.load(backend="cpu", threads=1)
    print(
        "Centimetres. Planted: off the height that the joint has on the flat. Jolt: change of step in a frame."
    )
    print(
        "| Action | Ground | Planted, 99% | worst | Inside | Slide | Pelvis jolt | Flat | Foot jolt | Flat |"
    )
    rows = {}
    for prompt in given.prompts:
        options = {"num_samples": given.seeds, "seed": 0, "rig": given.rig}
        options["position"] = (0, 0 if prompt in GAITS else START + 2)
        flats = model.generate(prompt, GAITS.get(prompt, 6), **options)
        for name, terrain in grounds().items():
            motions = model.generate(prompt, GAITS.get(prompt, 6), terrain=terrain, **options)
            rows[f"{prompt}, {name}"] = motions[0], terrain
            each = [measures(motion, flat, terrain) for motion, flat in zip(motions, flats, strict=True)]
            off, inside, slide, *jolts = (100 * np.concatenate(values) for values in zip(*each, strict=True))
            figures = [np.percentile(off, 99), off.max(), inside.max(), slide.mean(), *map(np.max, jolts)]
            print(f"| {prompt} | {name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |")
    if given.picture:
        draw(rows, given.picture)


if __name__ == "__main__":
    main()
