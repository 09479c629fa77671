"""The model that fine-tuning starts from."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import torch

import ardy_rt
from ardy_rt import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.models.folder import ACTIONS, WEIGHTS, ModelFolder
from ardy_rt.options import Options
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from ardy_train.data.clip import Clip
from ardy_train.data.kinds import measured_kind
from ardy_train.humanoid import FPS, HUMANOID
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.text import Entry, Table, build_table

_MEASURED_SECONDS = 6


class BaseModel:
    """`without` are stored prompts of a format 1 model that are to be left out."""

    def __init__(
        self,
        folder: ModelFolder,
        read_networks: Callable[[Path], CausalNetworks],
        without: Collection[str] = (),
    ) -> None:
        self.checksum = folder.checksums[WEIGHTS]
        self._model = ardy_rt.load(folder.path, backend="cpu", threads=torch.get_num_threads())
        skeleton = self._model.skeleton
        same_body = skeleton.names == HUMANOID.names and np.allclose(skeleton.offsets, HUMANOID.offsets)
        if not same_body or (self._model.fps, folder.encoder.name) != (FPS, MINILM):
            raise ArdyError(
                f"{folder.path} has another skeleton, frame rate or text encoder than training uses"
            )
        self.networks = read_networks(folder.path)  # once the runtime has checked them
        if folder.text_file == ACTIONS:
            self.table = Table.load(folder.verified(ACTIONS))
        else:
            kept = [row for row, text in enumerate(folder.prompts.texts) if text not in without]
            if not kept:
                raise ArdyError(f"{folder.path} stores no prompt, so there is no telling what it can do")
            bank = PromptBank(
                MINILM, [folder.prompts.texts[row] for row in kept], folder.prompts.embeddings[kept]
            )
            topics = [topic for topic in folder.topics if bank.get(topic) is not None]
            self.table = self._table_of_topics(bank, topics or list(bank.texts))

    def _table_of_topics(self, bank: PromptBank, topics: list[str]) -> Table:
        """A format 1 model takes plain embeddings, so each topic's own is its code."""

        def embed(texts: Sequence[str]) -> Floats:
            return np.array([bank.get(text) for text in texts], np.float32)

        # A stored prompt is a wording of the topic that the model itself takes it for.
        seen = [
            self.networks.denoiser.text_code(torch.tensor(embed(texts))) for texts in (bank.texts, topics)
        ]
        owners = torch.cdist(seen[0], seen[1]).argmin(dim=1).tolist()
        entries = {}
        for index, (topic, code) in enumerate(zip(topics, embed(topics), strict=True)):
            clip = Clip.of(self._model.generate(code, _MEASURED_SECONDS, seed=0))
            kind = measured_kind([clip], may_be_once=False)
            own = [text for text, owner in zip(bank.texts, owners, strict=True) if owner == index]
            entries[topic] = Entry(kind, None, kind == "gait", [topic, *own], code)
        return build_table(entries, embed=embed)

    def play(
        self, timeline: Sequence[tuple[int, str | None]], frames: int, **options: Unpack[Options]
    ) -> Clip:
        """`timeline` has the frame at which each action is asked for."""
        codes = [(frame / FPS, self.table.actions[name].code if name else None) for frame, name in timeline]
        options["check"] = False
        return Clip.of(self._model.generate(codes, frames / FPS, **options), "replay")
