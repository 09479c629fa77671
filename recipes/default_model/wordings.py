"""Every wording of the default model's actions, and of the motions that it lacks. All are model-written."""

import random
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ardy_rt.text.actions import WALKING
from ardy_train.text.forms import COMMON_FORMS, FORMS, WALKING_FORMS, sentences
from recipes.default_model.paraphrases import for_each_side, paraphrases, read_table

_FOLDER = Path(__file__).parent


@dataclass
class Words:
    """Phrases start with a verb in its base form, and are put in many sentences. The others stand as they are."""

    phrases: list[str] = field(default_factory=list)
    nouns: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)

    def take(self, table: dict[str, Any]) -> None:
        for key, own in vars(self).items():
            own += [text.lower().rstrip(".") for text in table.get(key, [])]


def _first_actions() -> dict[str, Words]:
    """Those of captions.toml. A wording that names no side belongs to the right-hand action."""
    actions: dict[str, Words] = {}
    for pattern, table in read_table("captions.toml").items():
        for key in ("phrases", "nouns"):
            for name, texts in for_each_side({pattern: table.get(key, [])}).items():
                actions.setdefault(name, Words()).take({key: texts})
        actions[pattern.replace("SIDE", "right")].take({"phrases": table.get("either", [])})
    for name, texts in paraphrases().items():
        twin = paraphrases()[name.replace("left", "right")] if name.endswith("left") else ()
        actions[name].take({"sentences": [text for text in texts if text not in twin]})
    return actions


@cache
def _words() -> dict[str, Words]:
    actions = _first_actions()
    first = set(actions)
    files = [*sorted(_FOLDER.glob("labels/*.toml")), _FOLDER / "more_wordings.toml"]
    tables = [each for path in files for each in tomllib.loads(path.read_text(encoding="utf-8")).items()]
    for name, table in sorted(tables, key=lambda each: bool(each[1].get("extends"))):
        if table.get("phrases") or name in actions:
            actions.setdefault(name, Words()).take(table)
    # The first forty were worded when nothing else could play "sneak" or "march".
    later = [words for name, words in actions.items() if name not in first]
    taken = {text for words in later for text in words.phrases + words.nouns}
    for name in first:
        own = actions[name]
        own.phrases[1:] = [text for text in own.phrases[1:] if text not in taken]
        own.nouns = [text for text in own.nouns if text not in taken]
    return actions


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _in_scenes(phrase: str) -> list[str]:
    """Two sentences that give `phrase` a subject and a setting, and sometimes one that names it as a clip."""
    scenes, draw = read_table("scenes.toml"), random.Random(phrase)
    verbs = sentences(phrase, ["{present}", draw.choice(["{present}", "is {gerund}"])])
    texts = [f"{draw.choice(scenes['who'])} {verb} {draw.choice(scenes['where'])}" for verb in verbs]
    is_label = len(phrase.split()) < 3 and draw.random() < 0.5
    return texts + [draw.choice(scenes["labels"]).format(phrase)] * is_label


def _expanded(words: Words) -> list[str]:
    draw = random.Random(0)
    texts = [
        text
        for phrase in words.phrases
        for text in sentences(phrase, [*COMMON_FORMS, draw.choice(FORMS[len(COMMON_FORMS) :])])
    ]
    scenes = [text for phrase in words.phrases for text in _in_scenes(phrase)]
    return _distinct(texts + words.nouns + words.sentences + scenes)


def _journeys(name: str) -> list[str]:
    scenes, draw = read_table("scenes.toml"), random.Random(name)
    base, *verbs = sentences(_words()[name].phrases[0], ["{base}", "{present}", "{present}", "is {gerund}"])
    starts = [base] * 20 + [f"{who} {verb}" for who in scenes["who"] for verb in verbs]
    return [
        f"{draw.choice(starts)} {draw.choice(scenes['whither'])}"
        for _ in range(scenes["journeys"].get(name, 0))
    ]


def wordings(name: str) -> list[str]:
    """All of an action's, plainest first. `name` may be NAME+walking."""
    if name.endswith(WALKING):
        phrases = _words()[name.removesuffix(WALKING)].phrases[:8]
        return [text for phrase in phrases for text in sentences(phrase, WALKING_FORMS)]
    return _distinct(_expanded(_words()[name]) + _journeys(name))


@cache
def _common_phrases() -> set[str]:
    tables = read_table("captions.toml")
    phrases = for_each_side(
        {name: table["phrases"] + table.get("either", []) for name, table in tables.items()}
    )
    return {phrase for own in phrases.values() for phrase in own}


def stored_wordings(name: str) -> list[str]:
    """Those that ship with the model, and so need no encoder."""
    if name.endswith(WALKING):
        return wordings(name)[:3]
    words = _words()[name]
    texts = [
        text
        for index, phrase in enumerate(words.phrases)
        for text in sentences(
            phrase, COMMON_FORMS if index < 2 or phrase in _common_phrases() else ["{base}"]
        )
    ]
    return _distinct(texts + words.nouns)


def unsupported_wordings() -> dict[str, list[str]]:
    """For each motion that the model lacks. A wording that starts with "=" stands as it is."""
    return {
        name: _expanded(
            Words(
                phrases=[text for text in texts if not text.startswith("=")],
                sentences=[text[1:] for text in texts if text.startswith("=")],
            )
        )
        for name, texts in read_table("unsupported.toml").items()
    }


def held_out_wordings() -> dict[str, list[str]]:
    """For the actions that rules find, sentences that are only for evaluation."""
    return for_each_side(read_table("held_out.toml"))
