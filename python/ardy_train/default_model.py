"""Trains the default model on the public capture sets. Run it again to resume.

python -m ardy_train.default_model MOCAP RUN
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, MINILM
from ardy_train.causal.config import CausalConfig
from ardy_train.causal.denoiser_objective import DenoiserObjective
from ardy_train.causal.reference import CausalNetworks
from ardy_train.causal.vae_objective import centre_on_data, vae_losses
from ardy_train.data.actions import RULES
from ardy_train.data.captions import training_captions
from ardy_train.data.labelling import label_capture
from ardy_train.data.mocap_sets import read_sets
from ardy_train.data.streams import Streams, splice_streams
from ardy_train.fit import fit
from ardy_train.run_folder import RunFolder

_SEED = 0


def _embed_captions(run: RunFolder, config: CausalConfig) -> dict[str, torch.Tensor]:
    """For each action, its captions' embeddings."""
    captions, common = training_captions(), training_captions(common_only=True)
    if not run.captions.exists():
        texts = list(dict.fromkeys(text for action in RULES for text in captions[action]))
        encode = ENCODERS[MINILM].load()
        PromptBank(MINILM, texts, np.stack([encode(text) for text in texts])).save(run.captions)
    shipped = list(dict.fromkeys(text for action in RULES for text in common[action]))
    run.describe(config, shipped, topics=[common[action][0] for action in RULES])
    bank = PromptBank.load(run.captions)
    return {action: torch.tensor(np.array([bank.get(text) for text in captions[action]])) for action in RULES}


def train(
    streams: Streams, run: RunFolder, config: CausalConfig, vae_steps: int, denoiser_steps: int
) -> None:
    run.path.mkdir(parents=True, exist_ok=True)
    captions = _embed_captions(run, config)
    torch.manual_seed(_SEED)
    networks = CausalNetworks(config)
    vae, denoiser, kinematics = networks.vae, networks.denoiser, networks.kinematics
    centre_on_data(vae, streams)
    fit(vae, lambda: vae_losses(vae, kinematics, streams, batch=64), run.vae, vae_steps, 2e-3, _SEED)
    objective = DenoiserObjective(denoiser, vae, kinematics, streams, captions)
    fit(denoiser, lambda: objective(batch=48), run.denoiser, denoiser_steps, 3e-3, _SEED)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mocap", type=Path, help="the folder of capture sets")
    parser.add_argument("run", type=Path, help="where checkpoints go")
    parser.add_argument("--streams", type=int, default=5000, help="spliced streams of 19 s each")
    parser.add_argument("--vae-steps", type=int, default=1800)
    parser.add_argument("--denoiser-steps", type=int, default=5400)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    streams = splice_streams(label_capture(read_sets(arguments.mocap)), arguments.streams, _SEED)
    train(streams, RunFolder(arguments.run), CausalConfig(), arguments.vae_steps, arguments.denoiser_steps)


if __name__ == "__main__":
    main()
