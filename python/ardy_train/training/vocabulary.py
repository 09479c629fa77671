"""The action table of a model in training, and the codes that its network learns from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ardy_rt.geometry.skeleton import Floats
from ardy_rt.text.actions import RELAXED
from ardy_rt.text.encoders import ENCODERS, MINILM
from ardy_train.data.corpus import Action, Corpus
from ardy_train.text import Entry, Table, add_actions, build_table, embed_all, new_code, noisy_codes
from ardy_train.text.forms import FORMS, sentences

_REWORDED = 4  # of an action's captions
_SUBJECT = re.compile(r"(?:(?:an?|the) (?:person|man|woman|character|figure)|someone|he|she) (?:is )?")
_SUBJECTS = ("", "a person ", "someone ", "the character ", "a man ", "a woman ")

_normalised = ENCODERS[MINILM].normalise


@dataclass(frozen=True)
class Vocabulary:
    """`versions` has noisy codes [N, E] for each action that the training data shows."""

    table: Table
    versions: dict[str, Floats]


def _other_forms(caption: str) -> list[str]:
    """Else "a person crawls" would lie nearer to "a person walks" than to "crawl". The encoder forgives grammar."""
    subject = _SUBJECT.match(caption)
    if subject or caption.split()[0].endswith("ing"):
        return [each + caption[subject.end() if subject else 0 :] for each in _SUBJECTS]
    return sentences(caption, FORMS)


def _wordings(captions: Sequence[str]) -> list[str]:
    return list(
        dict.fromkeys([*captions, *(text for each in captions[:_REWORDED] for text in _other_forms(each))])
    )


def owners_of_wordings(table: Table) -> dict[str, str]:
    """The action that each stored wording or name means."""
    owners = {text: name for name, entry in table.actions.items() for text in entry.wordings}
    return owners | {_normalised(name): name for name in table.actions}


def in_terms_of(table: Table, corpus: Corpus) -> Corpus:
    """Gives an action the name of the table's that has its name or its first caption. A near wording is not enough."""
    owners, actions = owners_of_wordings(table), dict[str, Action]()
    for name, action in corpus.actions.items():
        known = (owners.get(_normalised(text)) for text in (name, *action.captions[:1]))
        name = next(filter(None, known), name)
        if earlier := actions.get(name):
            parts = ("spans", "captions", "enter", "exit", "moving")
            both = {part: getattr(earlier, part) + getattr(action, part) for part in parts}
            action = replace(earlier, **both)
        actions[name] = action
    return Corpus(corpus.clips, actions)


def vocabulary_of(
    actions: Mapping[str, Action], base: Table | None = None, marked: bool = True
) -> Vocabulary:
    """Adds the captioned `actions` to `base`. One that is there keeps its code, and no wording changes its meaning.

    Without `marked`, codes are plain embeddings, which is what a format 1 run has learned.
    """
    old, owners = (base.actions, owners_of_wordings(base)) if base else ({}, {})
    entries, versions = {}, {}
    for name, action in actions.items():
        if not action.captions:
            continue
        captions = [text for text in action.captions if _normalised(text) not in owners]
        if known := old.get(name):
            moves, stays = known.while_moving or action.while_moving, known.in_place and action.in_place
            entries[name] = replace(
                known,
                while_moving=moves,
                in_place=stays,
                wordings=[*known.wordings, *captions],
                hands=action.hands or known.hands,
                rehearsal=None,
            )
        else:
            captions = captions or [name]
            wordings = _wordings(captions)
            code = new_code(name, wordings) if marked else embed_all(wordings).mean(axis=0)
            entries[name] = Entry(
                action.kind,
                action.seconds,
                action.while_moving,
                wordings,
                code,
                captions,
                in_place=action.in_place,
                speed=action.speed,
                hands=action.hands or RELAXED,
            )
        versions[name] = noisy_codes(entries[name].code, entries[name].wordings)
    if base is None:
        return Vocabulary(build_table(entries), versions)
    table = add_actions(base, entries)
    # An old action's prototypes stand for far more wordings than are stored, so new ones only join them.
    joined = {
        name: np.concatenate([base.prototypes[name], table.prototypes[name][1:]])
        for name in entries
        if name in old and len(entries[name].wordings) > len(old[name].wordings)
    }
    return Vocabulary(replace(table, prototypes=table.prototypes | base.prototypes | joined), versions)
