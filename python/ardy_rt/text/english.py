"""Finds the parts of an English prompt by their joining words. It knows no action."""

import re
from collections.abc import Callable
from typing import NamedTuple

IsAction = Callable[[str], bool]

_ABBREVIATIONS = {"fwd": "forward", "bwd": "backward", "bck": "backward", "l": "left", "r": "right"}
_ASSET_WORDS = {"loop", "anim", "start", "ip", "rm"}
_UNITS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_AMOUNTS = {"half a": 0.5, "a couple of": 2, "a few": 3, "several": 4, "a": 1}
_COUNT_WORDS = {"once": 1, "twice": 2, "thrice": 3}

_WORD = f"(?:{'|'.join(_COUNTS)})"
_NUMBER = rf"(\d{{1,5}}(?:\.\d+)?|{_WORD}(?:[ -]{_WORD})?|{'|'.join(_AMOUNTS)})"
# Without "for", only digits make a time: "a second guard" and "a minute detail" are none.
_SECONDS = re.compile(
    rf"\b(?:for (?:about )?|(?=\d)){_NUMBER} ?(ms|milliseconds?|s|secs?|seconds?|mins?|minutes?)\b"
)
_TIMES = re.compile(rf"\b(?:(?<!at )(?:once|thrice)(?= *$| *,| more\b)|twice|{_NUMBER}(?: times|x))\b")
_PRONOUN = r"(?:he|she|they|you|i|we)\b"
_GERUND = r"(?!(?:some|any|no|every)thing|morning|evening|king\b|ring\b)\w+ing\b"
_THEN = re.compile(
    r"(?:\b(?:and|but) )?\b(?:(?<!now and )then|after that|after which|afterwards?|followed by)\b|\band finally\b"
    r"|, (?:finally|next(?! to))\b|; |(?<!\bmr)(?<!\bmrs)(?<!\bdr)\. |->|→"
)
# "Run after the bus" and "bow before the king" are one action each, but "sit after a jump" is two.
_ORDER = re.compile(rf"\b(after|before) (?={_GERUND}|{_PRONOUN}|an? )")
_WHILE = re.compile(rf",? ?\b(?:while|whilst|(as)(?= {_PRONOUN}))\b|(,)(?= {_GERUND})")
_GOING_ON = re.compile(rf"\b(?:\w+n'?t|do(?:es)? not|cannot|never|without) stop(?:s|ping)? (?={_GERUND})")
_NEGATION = re.compile(
    r"\b(?:(?P<verb>(?:do|does|did|is|are|wo|ca|must|should)n'?t"
    r"|(?:do|does|did|is|are|will|must|should|can) ?not|never)"
    rf"|not|no(?= \w)|without|instead of|rather than|(?:avoid|stop|quit|cease)s?(?= {_GERUND}))\b"
)
_SCOPE_END = r",(?![^,]*(?:,[^,]*)?\bn?or\b)| (?:and )?(?:but|just|only|simply|instead)\b|$"
_FILLER = re.compile(
    r"^(?:[\s,:]|(?:and|but|just|only|simply|instead(?! of)|please|first|at first|now|try|to)\b)+"
    r"|(?:[\s,.]|\b(?:and|but|instead|please|while))+$"
)
_SUBJECT = re.compile(rf"(?:an?|the) \w+|{_PRONOUN}|someone")
_NO_VERB = re.compile(
    r"(?:\w+ly|\w+ed(?<!eed)|with|in|on|at|to|from|for|by|like|as|still|both|one|his|her|their|its|your"
    r"|an?|the|arms?|hands?|legs?|feet|knees|eyes|head|fists?|palms|shoulders"
    r"|keep facing|back|forth|down|up|out|left|right|forwards?|backwards?)\b"
)


class Negated(NamedTuple):
    wanted: str
    forbidden: list[str]


def in_words(prompt: str) -> str:
    """Spells out the name of an animation asset, such as Walk_Fwd_Loop or RunLeft. Other text stays."""
    prompt = prompt.strip().replace("\u2019", "'").replace("! ", ", ")
    if not re.fullmatch(r"\w+", prompt) or not re.search("_|[a-z][A-Z]", prompt):
        return prompt
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[1-9]\d0?(?!\d)", prompt)]
    return " ".join(_ABBREVIATIONS.get(word, word) for word in words if word not in _ASSET_WORDS) or prompt


def _trimmed(text: str) -> str:
    return " ".join(_FILLER.sub("", text).split())


def _around(text: str, found: re.Match[str]) -> tuple[str, str]:
    """The main clause, and the one that the word `found` opens. That may come first: "while walking, wave"."""
    main, other = _trimmed(text[: found.start()]), _trimmed(text[found.end() :])
    if not main and (gap := re.search(rf",| (?={_PRONOUN})", other) or re.search(" ", other)):
        other, main = other[: gap.start()], _trimmed(other[gap.end() :])
    return main, other


def _reordered(text: str, is_action: IsAction) -> list[str]:
    for found in _ORDER.finditer(text):
        main, other = _around(text, found)
        if main and is_action(re.sub(f"^{_PRONOUN} ", "", other)):
            first, second = (other, main) if found[1] == "after" else (main, other)
            return [first, second]
    return [text]


def in_order(text: str, is_action: IsAction) -> list[str]:
    """The parts that "then", "after" and the like put in order. "After a long day" is no action, and so no part."""
    parts = (_trimmed(each) for part in _THEN.split(text) for each in _reordered(part, is_action))
    return [part for part in parts if part]


def listed(text: str, separator: str) -> list[str]:
    """The items between each `separator`. One that only describes the item before it stays with that."""
    items: list[str] = []
    for item in filter(None, map(_trimmed, text.split(separator))):
        describes = _NO_VERB.match(item) or (
            re.match(_GERUND, item) and not re.search(_GERUND, "".join(items[:1]))
        )
        if items and (describes or re.fullmatch(r"\w+(?:ly|ed)", items[-1])):
            items[-1] += separator + item
        else:
            items.append(item)
    return items


def at_once(text: str) -> tuple[str, str, bool] | None:
    """The two sides of "while", "as" or the like, and whether that word can only mean two things at once."""
    found = _WHILE.search(text)
    if found is None:
        return None
    one, other = _around(text, found)
    return (one, other, not (found[1] or found[2])) if one and other else None


def forbids(text: str) -> bool:
    return _NEGATION.search(text) is not None


def negated(text: str, is_action: IsAction) -> Negated:
    """What is left of `text` without the parts that forbid something, and what those forbid."""
    text = _GOING_ON.sub("", text)
    forbidden: list[str] = []
    while found := _NEGATION.search(text):
        before, rest = text[: found.start()], text[found.end() :]
        # "Don't run and jump" forbids both, but "stop running and jump" asks for a jump.
        end = re.search(_SCOPE_END + ("" if found["verb"] else "| and "), rest)
        assert end is not None
        forbidden += filter(None, map(_trimmed, re.split(r",|\b(?:n?or|and)\b", rest[: end.start()])))
        *earlier, subject = re.split(r"(,|\b(?:and|but)\b)", before)
        if (found["verb"] or _SUBJECT.fullmatch(subject.strip())) and not is_action(_trimmed(subject)):
            before = "".join(earlier)
        text = f"{_trimmed(before)}, {_trimmed(rest[end.start() :])}"
    return Negated(_trimmed(text), forbidden)


def with_length(text: str) -> tuple[str, float | None, float | None]:
    """`text` without "for 3 seconds" and "twice", then those seconds and times."""
    found, count = _SECONDS.search(text), _TIMES.search(text)
    rest = _trimmed(_TIMES.sub("", _SECONDS.sub("", text)))
    if not rest:
        return text, None, None
    seconds = times = None
    if found:
        seconds = _number(found[1]) * (
            60 if found[2].startswith("min") else 1e-3 if found[2][0] == "m" else 1
        )
    if count:
        times = _number(count[1]) if count[1] else _COUNT_WORDS[count[0]]
    return rest, seconds, times


def _number(text: str) -> float:
    if text[0].isdigit():
        return float(text)
    return _AMOUNTS.get(text) or sum(_COUNTS[word] for word in re.split("[ -]", text))


def is_backward(text: str) -> bool:
    return re.search(r"\b(?:backwards?|in reverse)\b", text) is not None


def side_of(text: str) -> str | None:
    """The side that `text` names, if it names just one. To circle clockwise is to turn right."""
    text = re.sub(r"\b(?:counter|anti)[- ]?clockwise", "left", text).replace("clockwise", "right")
    sides = set(re.findall(r"\b(left|right)(?:wards?)?\b(?! (?:now|away|after|before|there|here)\b)", text))
    return sides.pop() if len(sides) == 1 else None
