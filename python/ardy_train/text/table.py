"""Builds and writes an action table. The core reads it, and docs/models.md describes its file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.atomic import atomic_write
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL
from ardy_rt.text.actions import RELAXED, WALKING
from ardy_rt.text.encoders import ENCODERS, MINILM
from ardy_train.text.codes import Embed, embed_all
from ardy_train.text.matcher import Space, fit_space
from ardy_train.text.rehearsal import Rehearsal, read_rehearsals

_LEAST_SCORE = 0.35
_MARGIN = 0.0
_PROTOTYPES, _FEW_PROTOTYPES = 12, 4


@dataclass(frozen=True)
class Entry:
    """One action. `wordings` come plainest first. Those in `stored`, by default all, will need no encoder."""

    kind: str  # "hold", "once", "gait" or "posture"
    seconds: float | None  # of a one-shot
    while_moving: bool
    wordings: Sequence[str]
    code: Floats
    stored: Sequence[str] | None = None
    in_place: bool = False  # it neither travels nor turns, so clean-up anchors it
    speed: float = 0  # m/s of a plain gait, on which another action can be layered
    hands: tuple[str, str] = RELAXED  # the left's and the right's shape
    rehearsal: Rehearsal | None = None  # of a one-shot, once its model has been exported


@dataclass(frozen=True)
class Table:
    """`actions` hold only their stored wordings. `unsupported` has the prototypes of what is to be refused."""

    actions: dict[str, Entry]
    prototypes: dict[str, Floats]
    unsupported: dict[str, Floats]
    space: Space
    least_score: float = _LEAST_SCORE
    margin: float = _MARGIN

    def save(self, path: Path) -> None:
        header = {
            "dimensions": self.space.projection.shape[1],
            "least_score": self.least_score,
            "margin": self.margin,
            "actions": [
                {
                    "name": name,
                    "kind": entry.kind,
                    "seconds": round(entry.seconds or 0, 2),
                    "while_moving": bool(entry.while_moving),
                    "in_place": bool(entry.in_place) and entry.kind != "gait",
                    "speed": round(entry.speed, 2),
                    "wordings": list(entry.wordings),
                    "prototypes": len(self.prototypes[name]),
                }
                | ({} if entry.hands == RELAXED else {"hands": entry.hands})
                | ({"rehearsal": entry.rehearsal.header()} if entry.rehearsal else {})
                for name, entry in self.actions.items()
            ],
            "unsupported": [{"name": name, "prototypes": len(own)} for name, own in self.unsupported.items()],
        }
        prototypes = [*(self.prototypes[name] for name in self.actions), *self.unsupported.values()]
        tensors: dict[str, NDArray[Any]] = {
            "codes": np.array([entry.code for entry in self.actions.values()], np.float32),
            "centre": self.space.centre.astype(np.float32),
            "projection": np.ascontiguousarray(self.space.projection, np.float16),
            "prototypes": np.concatenate(prototypes).astype(np.float16),
        }
        layers = [own.rehearsal.layer for own in self.actions.values() if own.rehearsal]
        if rotations := [layer.rotations.reshape(-1, 4) for layer in layers if layer]:
            tensors["layers"] = np.concatenate(rotations).astype(np.float16)
            header["layer_rotations"] = len(tensors["layers"])
        with atomic_write(path) as file:
            file.write(save(tensors, metadata={"action_table": json.dumps(header, separators=(",", ":"))}))

    @staticmethod
    def load(path: Path) -> "Table":
        """From a file that `save` wrote. `ModelFolder.verified(ACTIONS)` gives a model's."""
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["action_table"])
            codes, centre, projection, prototypes = (
                file.get_tensor(name).astype(np.float32)
                for name in ("codes", "centre", "projection", "prototypes")
            )
            layers = file.get_tensor("layers") if "layer_rotations" in header else np.zeros((0, 4))
        rehearsals = read_rehearsals(header["actions"], layers.astype(np.float32))
        classes = header["actions"] + header["unsupported"]
        parts = np.split(prototypes, np.cumsum([each["prototypes"] for each in classes])[:-1])
        named = [(each["name"], own) for each, own in zip(classes, parts, strict=True)]
        actions = {
            each["name"]: Entry(
                each["kind"],
                each["seconds"] or None,
                each["while_moving"],
                each["wordings"],
                code,
                in_place=each["in_place"],
                speed=each.get("speed", 0),
                hands=tuple(each.get("hands", RELAXED)),
                rehearsal=rehearsals.get(each["name"]),
            )
            for each, code in zip(header["actions"], codes, strict=True)
        }
        own, others = dict(named[: len(actions)]), dict(named[len(actions) :])
        return Table(actions, own, others, Space(centre, projection), header["least_score"], header["margin"])


def _stored(name: str, entry: Entry) -> Entry:
    texts = [entry.wordings[0], *(entry.wordings if entry.stored is None else entry.stored)]
    wordings = list(dict.fromkeys(map(ENCODERS[MINILM].normalise, texts)))
    kind = "gait" if name.endswith(WALKING) else entry.kind
    return replace(entry, kind=kind, wordings=wordings, stored=None)


def _prototypes(name: str, embeddings: Floats, space: Space, centre: Floats | None = None) -> Floats:
    return space.prototypes(embeddings, _FEW_PROTOTYPES if name.endswith(WALKING) else _PROTOTYPES, centre)


def build_table(
    actions: Mapping[str, Entry],
    unsupported: Mapping[str, Sequence[str]] | None = None,
    embed: Embed = embed_all,
) -> Table:
    """`unsupported` has the wordings of each motion that is to be refused.

    Fitting a matcher takes hundreds of classes. So without `unsupported` the table borrows the default model's,
    and refuses whatever that knows of and `actions` lack.
    """
    if unsupported is None:
        default = Table.load(DEFAULT_MODEL / ACTIONS)
        lacking = default.unsupported | default.prototypes
        return add_actions(replace(default, actions={}, prototypes={}, unsupported=lacking), actions, embed)
    own = {name: embed(entry.wordings) for name, entry in actions.items()}
    others = {name: embed(wordings) for name, wordings in unsupported.items()}
    space, centres = fit_space([*own.values(), *others.values()])
    prototypes = [
        _prototypes(name, embeddings, space, centre)
        for (name, embeddings), centre in zip([*own.items(), *others.items()], centres, strict=True)
    ]
    return Table(
        {name: _stored(name, entry) for name, entry in actions.items()},
        dict(zip(own, prototypes, strict=False)),
        dict(zip(others, prototypes[len(own) :], strict=True)),
        space,
    )


def add_actions(table: Table, actions: Mapping[str, Entry], embed: Embed = embed_all) -> Table:
    """`table` with `actions`, which replace any of the same names, and take their wordings from the others."""
    added = {name: _stored(name, entry) for name, entry in actions.items()}
    taken = {text for entry in added.values() for text in entry.wordings}
    kept = {
        name: replace(entry, wordings=[text for text in entry.wordings if text not in taken] or [name])
        for name, entry in table.actions.items()
    }
    prototypes = {
        name: _prototypes(name, embed(entry.wordings), table.space) for name, entry in actions.items()
    }
    return replace(
        table,
        actions=kept | added,
        prototypes=table.prototypes | prototypes,
        unsupported=_still_unsupported(table, prototypes),
    )


def _still_unsupported(table: Table, added: Mapping[str, Floats]) -> dict[str, Floats]:
    """Without the motions that the `added` actions are: those that are the nearest class to one of their wordings."""
    classes = [*table.unsupported.items(), *(("", own) for own in table.prototypes.values())]
    owners = np.repeat([name for name, _ in classes], [len(own) for _, own in classes])
    known = np.concatenate([own for _, own in classes])
    learnt = set(added)
    for own in added.values():
        cosines = own @ known.T
        learnt.update(owners[cosines.argmax(axis=1)[cosines.max(axis=1) > 0.6]])
    return {name: own for name, own in table.unsupported.items() if name not in learnt}
