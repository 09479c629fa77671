"""Turns a phrase in its base form, such as "kick a ball", into the sentences that people write."""

import re
from collections.abc import Sequence

COMMON_FORMS = ("{base}", "a person {present}", "{gerund}", "a person is {gerund}")
FORMS = (
    *COMMON_FORMS,
    "someone {present}",
    "the character {present}",
    "a man {present}",
    "a woman is {gerund}",
    "the person is {gerund}",
    "person {gerund}",
    "he {present}",
    "make her {base}",
    "she {present}",
)
WALKING_FORMS = (
    "{base} while walking",
    "walk and {base}",
    "walk while {gerund}",
    "a person {present} while walking",
    "{gerund} while walking",
    "a person walks forward while {gerund}",
    "someone is {gerund} as they walk",
    "{gerund} on the move",
    "he walks along, {gerund}",
)

_IRREGULAR = {"be": ("is", "being"), "have": ("has", "having"), "tiptoe": ("tiptoes", "tiptoeing")}
# One syllable, or a last one that is stressed, with a single vowel before a single consonant.
_DOUBLES = re.compile(
    r"(?:(?:[^aeiou]|qu)*|side[^aeiou]+|back[^aeiou]+|un[^aeiou]+|beg|patr|eq?u)[aeiou][bdglmnprt]"
)
_NOT_VERBS = {"down", "up", "right", "legs", "hooks", "forth", "again", "over", "closing", "out", "shield"}


def _conjugate(verb: str) -> tuple[str, str]:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if re.search("[^aeiou]y$", verb):
        present = verb[:-1] + "ies"
    else:
        present = verb + ("es" if verb.endswith(("sh", "ch", "x", "ss", "zz", "do", "go")) else "s")
    if verb.endswith("ie"):
        stem = verb[:-2] + "y"
    elif verb.endswith("e") and not verb.endswith("ee"):
        stem = verb[:-1]
    else:
        stem = verb + verb[-1] if _DOUBLES.fullmatch(verb) else verb
    return present, stem + "ing"


def sentences(phrase: str, forms: Sequence[str]) -> list[str]:
    clauses = [clause.partition(" ") for clause in phrase.split(" and ")]
    # In "walk and turn left" both words are verbs; in "jump up and down" only the first is.
    verbs = [index == 0 or verb not in _NOT_VERBS for index, (verb, _, _) in enumerate(clauses)]
    present, gerund = (
        " and ".join(
            (_conjugate(verb)[tense] if is_verb else verb) + space + rest
            for is_verb, (verb, space, rest) in zip(verbs, clauses, strict=True)
        )
        for tense in (0, 1)
    )
    return [form.format(base=phrase, present=present, gerund=gerund) for form in forms]
