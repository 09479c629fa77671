"""Lists the actions that a model knows, or says what it makes of some words."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ardy_rt.errors import ArdyError, UnknownPromptError
from ardy_rt.loading import load
from ardy_rt.model import Model
from ardy_rt.text.actions import Action, has_words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "words", metavar="WORDS", nargs="*", help="a prompt to read, or a word to look for; default: list all"
    )
    add("--model", metavar="M", help="a model folder or its Hub id (default: the included model)")
    add("--prompts", metavar="BANK", type=Path, help="a prompt bank to consult first")


def _print_table(actions: Iterable[Action]) -> None:
    rows = [("NAME", "KIND", "SECONDS", "WHILE MOVING", "PROMPT")]
    for action in dict.fromkeys(actions):
        seconds = f"{action.seconds:g}" if action.seconds else "-"
        rows.append(
            (action.name, action.kind, seconds, "yes" if action.while_moving else "no", action.prompt)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _named(model: Model, names: Iterable[str]) -> list[Action]:
    return [model.actions[part] for name in names for part in name.split("+") if part in model.actions]


def run(arguments: argparse.Namespace) -> None:
    model = load(arguments.model, backend="cpu", threads=1, prompts=arguments.prompts)
    if not model.actions:
        raise ArdyError("this model has no list of actions: its network takes any prompt as it is")
    text = " ".join(arguments.words).strip()
    if not text:
        _print_table(model.actions.values())
        return
    found = [own for own in model.actions.values() if has_words(own.name, own.prompt, text)]
    try:
        names = model.understand(text)
    except UnknownPromptError as error:
        if nearest := _named(model, error.nearest) + found:
            _print_table(nearest)
        raise
    print(f"understood: {', then '.join(names)}")
    _print_table(_named(model, names) + found)
