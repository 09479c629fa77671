"""Tunes the codes of the one-handed waves in a model folder. The weights stay as they are, so no other action changes.

With the codes that it was trained on, the network holds the raised hand still in about one seed of eight. This
follows the gradient of the hand's swing through the sampler, while holding the rest of the body to its old motion.

python -m recipes.default_model.tune_waves [MODEL]
"""

import argparse
import inspect
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from ardy_export.folder import read_networks, replace_table
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL, ModelFolder
from ardy_train.humanoid import FPS, HUMANOID
from ardy_train.networks.causal.reference import ReferenceSampler
from ardy_train.text import Table

_STEPS, _CLIPS_PER_STEP, _WINDOWS = 100, 2, 4
_LEAST_SWING = 0.9  # m/s from side to side; the keyframed waves have about 1


def tuned_code(folder: Path, code: Floats, side: str) -> Floats:
    networks, defaults = read_networks(folder), ModelFolder(folder).manifest["defaults"]
    hand, elbow = HUMANOID.index(f"{side}Hand"), HUMANOID.index(f"{side}ForeArm")
    others = [joint for joint in range(len(HUMANOID)) if joint not in (hand, elbow)]
    window_with_gradients = inspect.unwrap(ReferenceSampler.window)

    def clip(text: Tensor, noise: Tensor) -> Tensor:
        """[T, J, 3], from the pelvis."""
        sampler = ReferenceSampler(networks, defaults["steps"], schedules=defaults.get("schedules", ()))
        joints = torch.cat([window_with_gradients(sampler, each, text) for each in noise])
        return joints - joints[:, :1]

    trained, change = torch.tensor(code), torch.zeros(len(code), requires_grad=True)
    optimiser, random = torch.optim.Adam([change], lr=3e-3), torch.Generator().manual_seed(0)
    shape = (_CLIPS_PER_STEP, _WINDOWS, networks.config.window_tokens, networks.config.token_size)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        for noise in torch.randn(shape, generator=random):
            joints = clip(trained + change, noise)
            moved = joints - clip(trained, noise)
            swing = joints[networks.config.window_frames :, hand, 0].diff().abs().mean() * FPS
            loss = (_LEAST_SWING - swing).relu().square() + 0.03 * change.square().sum()
            loss += 100 * moved[:, others].square().sum(dim=-1).mean()
            loss += 10 * moved[:, hand].mean(dim=0).square().sum()
            torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_([change], 2)
        optimiser.step()
    return (trained + change).detach().numpy()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", default=DEFAULT_MODEL)
    model = parser.parse_args().model
    table = Table.load(ModelFolder(model).verified(ACTIONS))
    for name, side in (("wave_left", "Left"), ("wave_right", "Right")):
        entry = table.actions[name]
        table.actions[name] = replace(entry, code=tuned_code(model, entry.code, side))
    replace_table(table, model)
