"""Many further wordings for the commonest actions, drawn from patterns."""

import random
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ardy_train.text.forms import FORMS, sentences

_SIDES = {"left": "counterclockwise", "right": "clockwise"}
_FURTHER_FORMS = (
    "the figure {present}",
    "a woman {present}",
    "the man is {gerund}",
    "{base}",
    "{gerund}",
)
_DRAWS_PER_ACTION = 320


@cache
def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def for_each_side(table: dict[str, list[str]]) -> dict[str, list[str]]:
    return {
        action.replace("SIDE", side): [
            text.replace("SIDE", side).replace("CLOCKWISE", rotation) for text in texts
        ]
        for action, texts in table.items()
        for side, rotation in _SIDES.items()
    }


@cache
def paraphrases() -> dict[str, list[str]]:
    """For each action, a few hundred further sentences. They are the same on every call."""
    table, draw = read_table("paraphrases.toml"), random.Random(0)

    def sentence(pattern: str) -> str:
        text = re.sub(r"{(.*?)}", lambda choice: draw.choice(choice[1].split("|")), pattern)
        text = " ".join(re.sub(r"<(\w+)>", lambda name: draw.choice(table["words"][name[1]]), text).split())
        if text.startswith("="):
            return text[1:].strip()
        return draw.choice(sentences(text, FORMS + _FURTHER_FORMS))

    written = read_table("sentences.toml")
    drawn = {
        action: [sentence(draw.choice(patterns)) for _ in range(_DRAWS_PER_ACTION)]
        for action, patterns in table["patterns"].items()
    }
    # A pattern may happen on a wording that is kept back for evaluation.
    held_out = {text for texts in read_table("held_out.toml").values() for text in texts}
    return for_each_side(
        {
            action: [text for text in dict.fromkeys(drawn[action] + written[action]) if text not in held_out]
            for action in drawn
        }
    )
