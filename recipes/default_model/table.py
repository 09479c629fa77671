"""Fits a model folder's action table again, to the wordings here. Its actions keep their kinds and codes,
and its one-shots are rehearsed again.

python -m recipes.default_model.table [MODEL]
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ardy_export.folder import replace_table
from ardy_export.rehearsing import rehearsed
from ardy_rt import load
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL, ModelFolder
from ardy_rt.text.actions import RELAXED, WALKING, hand_shapes
from ardy_train.text import Embed, Entry, Table, build_table, embed_all
from recipes.default_model.paraphrases import read_table
from recipes.default_model.wordings import stored_wordings, unsupported_wordings, wordings

# In m/s. A path at one of these speeds gives that gait's legs to an action that was trained under steering.
_SPEEDS = {"walk_slowly": 0.8, "walk": 1.3, "walk_fast": 1.8, "jog": 2.3, "run": 3.2, "sprint": 4.0}


def default_table(actions: Mapping[str, Entry], embed: Embed = embed_all) -> Table:
    """Those of `actions` that left_out.toml names become motions to refuse."""
    left_out = read_table("left_out.toml")
    travelling = {name for names in read_table("travelling.toml").values() for name in names}
    hands = {
        name: hand_shapes(shapes) for shapes, names in read_table("hands.toml").items() for name in names
    }
    kept = {
        name: replace(
            entry,
            wordings=wordings(name),
            stored=stored_wordings(name),
            in_place=name not in travelling,
            speed=_SPEEDS.get(name, 0),
            hands=hands.get(name.removesuffix(WALKING), RELAXED),
        )
        for name, entry in actions.items()
        if not {name, name.removesuffix(WALKING)} & left_out.keys()
    }
    return build_table(
        kept,
        unsupported_wordings() | {name: wordings(name) for name in left_out if not name.endswith(WALKING)},
        embed,
    )


def with_rehearsals(table: Table, folder: Path) -> Table:
    """Every one-shot is played on the model in `folder`."""
    names = [name for name, entry in table.actions.items() if entry.kind == "once"]
    strikes = {name: limbs for limbs, own in read_table("strikes.toml").items() for name in own}
    return rehearsed(table, load(folder, backend="cpu"), names, dict.fromkeys(names, "") | strikes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", default=DEFAULT_MODEL)
    folder = parser.parse_args().model
    table = default_table(Table.load(ModelFolder(folder).verified(ACTIONS)).actions)
    replace_table(with_rehearsals(table, folder), folder)
