"""What a fine-tune has learned, and what it has kept: whether each action's clips are nearest to its own examples.

python benchmarks/fine_tuning.py TAKES TUNED [--base FOLDER]

The examples of a new action are its capture. Those of an old one are the base model's clips, from other seeds.
"""

import argparse

import numpy as np
import torch

import ardy_rt
from ardy_rt.text.actions import WALKING
from ardy_train.data.clip import Clip, to_heading_frame
from ardy_train.data.dataset import read_dataset
from ardy_train.data.library import root_steps
from ardy_train.humanoid import HUMANOID

OLD_SEEDS, NEW_SEEDS, EXAMPLES = 3, 10, 4
LIMBS = ("ForeArm", "Hand", "Leg", "Foot")
JOINTS = [0, *map(HUMANOID.index, ["Head", *(side + limb for side in ("Left", "Right") for limb in LIMBS)])]


def moments(clip: Clip) -> torch.Tensor:
    """[T - 6, N]: the pose and the root's step, at each frame and 0.3 s later."""
    above_root = clip.positions[:, JOINTS] - clip.root[:, None] * np.array([1, 0, 1], np.float32)
    poses = to_heading_frame(above_root, clip.headings[:, None]).reshape(len(clip), -1)
    frames = np.column_stack([poses, root_steps(clip) * (6, 6, 3)])
    return torch.tensor(np.column_stack([frames[:-6], frames[6:]]), dtype=torch.float32)


def played(model: ardy_rt.Model, name: str, seed: int, count: int) -> list[torch.Tensor]:
    """Asked for after a second of standing, and judged once it is under way."""
    action = model.actions[name]
    motions = model.generate([(0, "stand still"), (1, action.prompt)], 7, seed=seed, num_samples=count)
    return [moments(Clip.of(motion))[80 if action.kind == "posture" else 40 :] for motion in motions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes")
    parser.add_argument("tuned")
    parser.add_argument("--base")
    arguments = parser.parse_args()
    base, tuned = (
        ardy_rt.load(folder, backend="cpu", threads=1) for folder in (arguments.base, arguments.tuned)
    )
    corpus = read_dataset(arguments.takes).training
    old = [name for name in base.actions if not name.endswith(WALKING)]
    new = [name for name in corpus.actions if name in tuned.actions and name not in base.actions]
    examples = {name: torch.cat(played(base, name, 100, EXAMPLES))[::3] for name in old}
    for name in new:
        examples[name] = torch.cat([moments(corpus.cut(span)) for span in corpus.actions[name].spans])
    names, library = list(examples), torch.cat(list(examples.values()))
    owners = torch.arange(len(names)).repeat_interleave(torch.tensor([*map(len, examples.values())]))

    def nearest(clip: torch.Tensor) -> str:
        distances = torch.cdist(clip[::4], library)
        least = torch.full((len(distances), len(names)), torch.inf)
        least.scatter_reduce_(1, owners.expand_as(distances), distances, "amin")
        return names[least.mean(dim=0).argmin()]

    def right(model: ardy_rt.Model, name: str, seeds: int) -> int:
        return sum(nearest(clip) == name for clip in played(model, name, 0, seeds))

    for name in new:
        print(f"{name}: {right(tuned, name, NEW_SEEDS)} of {NEW_SEEDS} clips")
    before, after = ({name: right(model, name, OLD_SEEDS) for name in old} for model in (base, tuned))
    print(
        f"old actions: {sum(before.values())} before and {sum(after.values())} after, of {OLD_SEEDS * len(old)} clips"
    )
    print("right in no seed any more:", *(name for name in old if before[name] and not after[name]))


if __name__ == "__main__":
    main()
