"""How often a model plays the action that a prompt means, and how often it refuses what it cannot do.

python benchmarks/understanding.py [PROMPTS.toml] [--model M] [--mistakes]

The file has a table [known], with a list of prompts for each action's name, and a table [unknown] of more lists.
Prompts for an action that the model lacks count as unknown.
"""

import argparse
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import ardy_rt


class Trial(NamedTuple):
    prompt: str
    meant: str | None
    played: list[str] | None  # None if it was refused
    is_stored: bool

    @property
    def outcome(self) -> str:
        if self.played is None:
            return "refused"
        if self.meant is None:
            return "played"
        return "right" if set(self.played) == {self.meant} else "wrong"


def read_prompts(path: Path, model: ardy_rt.Model) -> list[tuple[str, str | None]]:
    tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    known = [
        (text, name if name in model.actions else None)
        for name, texts in tables["known"].items()
        for text in texts
    ]
    return known + [(text, None) for texts in tables["unknown"].values() for text in texts]


def trial(model: ardy_rt.Model, prompt: str, meant: str | None) -> Trial:
    is_stored = model.prompts.stored_plan(prompt, nearest=True) is not None
    try:
        return Trial(prompt, meant, model.understand(prompt), is_stored)
    except ardy_rt.UnknownPromptError:
        return Trial(prompt, meant, None, is_stored)


def summary(trials: list[Trial], outcomes: tuple[str, ...]) -> str:
    counts = Counter(each.outcome for each in trials)
    shares = (
        f"{counts[name]} {name} ({100 * counts[name] / max(len(trials), 1):.1f} %)" for name in outcomes
    )
    return f"of {len(trials)}, {', '.join(shares)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prompts", type=Path, nargs="?", default=Path(__file__).with_name("prompts.toml"))
    parser.add_argument("--model")
    parser.add_argument("--mistakes", action="store_true", help="list them")
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, backend="cpu", threads=1)
    trials = [trial(model, *each) for each in read_prompts(arguments.prompts, model)]
    known = [each for each in trials if each.meant]
    for each in trials if arguments.mistakes else ():
        if each.outcome != ("right" if each.meant else "refused"):
            print(f"{each.prompt!r} means {each.meant or 'nothing known'}: {each.played or 'refused'}")
    outcomes = ("right", "wrong", "refused")
    print("Known actions:", summary(known, outcomes))
    print("  without stored wordings:", summary([each for each in known if not each.is_stored], outcomes))
    print("Unknown motions:", summary([each for each in trials if not each.meant], ("refused", "played")))


if __name__ == "__main__":
    main()
