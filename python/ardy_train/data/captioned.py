"""Groups captioned takes into the actions of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ardy_rt.geometry.mirroring import mirrored_caption
from ardy_train.data.caption_table import CaptionRow
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import SHORTEST_SPAN, Action, Corpus, Kind, Span, stretches
from ardy_train.data.kinds import measured_kind
from ardy_train.data.takes import held_to
from ardy_train.humanoid import FPS

UNCAPTIONED = "(uncaptioned)"

_UNCAPTIONED_SHARE = 0.25
_HELD_FRAMES = 2 * FPS

# An action is known by its name, or else by all the captions of one stretch.
_Key = str | tuple[str, ...]


@dataclass(frozen=True)
class Take:
    clip: Clip
    rows: list[CaptionRow]

    @property
    def held_out(self) -> bool:
        return any(row.held_out for row in self.rows)


@dataclass
class _Split:
    """`spans` are by action and then by part, which is None for the action itself."""

    clips: list[Clip] = field(default_factory=list)
    spans: dict[_Key, dict[str | None, list[Span]]] = field(default_factory=dict)
    bare: list[Span] = field(default_factory=list)


def _is_uncaptioned(name: str) -> bool:
    return name.startswith("(") and name.endswith(")")


def _mirrored(row: CaptionRow) -> CaptionRow:
    captions = tuple(map(mirrored_caption, row.captions))
    name = mirrored_caption(row.action_name)
    # An image that is the same action must not contradict it.
    is_other = name != row.action_name if name else captions != row.captions
    hands = (row.hands[1], row.hands[0]) if row.hands and is_other else row.hands
    return replace(row, captions=captions, action_name=name, hands=hands)


def _frames(row: CaptionRow, length: int) -> tuple[int, int]:
    """A stretch that is too short to splice takes in the frames around it."""
    start = round((row.start or 0) * FPS)
    stop = length if row.end is None else min(round(row.end * FPS), length)
    missing = max(SHORTEST_SPAN - (stop - start), 0)
    start = min(max(start - missing // 2, 0), length - SHORTEST_SPAN)
    return start, max(stop, start + SHORTEST_SPAN)


def _stretches(take: Take) -> Iterator[tuple[_Key, str | None, tuple[int, int], list[CaptionRow]]]:
    """Each one's action, part, frames and rows, whatever the order of the rows."""
    groups = defaultdict(list)
    for row in take.rows:
        if row.captions or row.action_name:
            groups[_frames(row, max(len(take.clip), SHORTEST_SPAN)), row.action_name, row.part or ""].append(
                row
            )
    for (frames, name, part), rows in sorted(groups.items()):
        yield (
            name or tuple(sorted({text for row in rows for text in row.captions})),
            part or None,
            frames,
            rows,
        )


def _add_take(take: Take, split: _Split, described: dict[_Key, list[CaptionRow]], keep_bare: bool) -> None:
    found = list(_stretches(take))
    everything = sorted({caption for row in take.rows for caption in row.captions})
    clip = held_to(replace(take.clip, description="; ".join(everything)), SHORTEST_SPAN if found else 0)
    if len(clip) < SHORTEST_SPAN or not (found or keep_bare):
        return
    bare = np.full(len(clip), keep_bare)
    for key, part, (start, stop), rows in found:
        odds = max((row.odds for row in rows if row.odds), default=1.0)
        split.spans.setdefault(key, defaultdict(list))[part].append(Span(len(split.clips), start, stop, odds))
        described[key] += rows
        bare[start:stop] = False
    split.bare += [Span(len(split.clips), *stretch) for stretch in stretches(bare, SHORTEST_SPAN)]
    split.clips.append(clip)


def _wordings(described: dict[_Key, list[CaptionRow]]) -> dict[_Key, tuple[str, list[str]]]:
    """Each action's name and captions. One without a name takes its shortest caption that no other has."""
    wordings: dict[_Key, tuple[str, list[str]]] = {}
    for key, rows in described.items():
        if isinstance(key, str):
            texts = list(dict.fromkeys(text for row in rows for text in row.captions))
            wordings[key] = key, [] if _is_uncaptioned(key) else texts or [key.replace("_", " ")]
    uses = Counter(text for name, texts in wordings.values() for text in {name, *texts})
    uses.update(text for key in described if not isinstance(key, str) for text in key)
    for key in described:
        if not isinstance(key, str):
            texts = sorted(key, key=lambda text: (uses[text] > 1, len(text), text))
            name = texts[0] if uses[texts[0]] == 1 else " / ".join(key)
            wordings[key] = f'"{name}"' if name in described else name, texts
    return wordings


def _stated(rows: list[CaptionRow], problems: list[str]) -> dict[str, Any]:
    """What the rows say of the whole action, by column."""
    stated: dict[str, Any] = {}
    for column in ("kind", "layer", "plain", "weight", "hands"):
        given = [row for row in rows if getattr(row, column) is not None]
        stated[column] = getattr(given[0], column) if given else None
        if other := next((row for row in given if getattr(row, column) != stated[column]), None):
            problem = f"{other.place}: its action has another {column} at {given[0].place}"
            problems += [] if problem in problems else [problem]  # a mirror image repeats it
    once = [row.once for row in rows if row.once is not None]
    return stated | {"once": any(once) if once else None}


def _weight(spans: list[Span]) -> float:
    """More footage earns only a little more practice, since a short move needs learning too."""
    return float((sum(map(len, spans)) / FPS) ** 0.25)


def _last_poses(clips: list[Clip], spans: list[Span]) -> list[Span]:
    """Adds clips that hold the pose in which each span ends."""
    first = len(clips)
    clips += [held_to(clips[span.clip].part(span.stop - 1, span.stop), _HELD_FRAMES) for span in spans]
    return [Span(index, 0, _HELD_FRAMES) for index in range(first, len(clips))]


def _action(
    clips: list[Clip], parts: dict[str | None, list[Span]], captions: list[str], stated: dict[str, Any]
) -> Action:
    shown = parts[None] or parts["moving"]
    spans = shown or _last_poses(clips, parts["enter"] or parts["exit"])
    kind: Kind | None = stated["kind"] or ("once" if stated["once"] else None)
    if kind is None and captions and (parts["enter"] or (parts["exit"] and shown)):
        kind = "posture"
    if kind is None and captions and shown:
        examples = [clips[span.clip].part(span.start, span.stop) for span in spans]
        kind = measured_kind(examples, may_be_once=stated["once"] is None)
    return Action(
        spans,
        captions,
        weight=stated["weight"] or _weight(spans),
        kind=kind or "hold",
        enter=tuple(parts["enter"]),
        exit=tuple(parts["exit"]),
        moving=tuple(parts["moving"]),
        layered=bool(stated["layer"]),
        plain=stated["plain"],
        hands=stated["hands"],
    )


def captioned_corpora(
    takes: list[Take], notes: list[CaptionRow], mirror: bool, problems: list[str]
) -> tuple[Corpus, Corpus]:
    """The training corpus and the held-out one. `notes` are the rows that describe an action and name no file."""
    described: dict[_Key, list[CaptionRow]] = defaultdict(list)
    noted = {row.action_name for row in notes}
    one_sided = {row.action_name for row in notes if row.mirror is False}
    for row in notes + [image for row in notes if (image := _mirrored(row)).action_name not in noted]:
        described[row.action_name].append(row)

    def mirrors(row: CaptionRow) -> bool:
        return row.action_name not in one_sided if row.mirror is None else row.mirror

    # A table that names its uncaptioned motion has chosen what it wants of it.
    keep_bare = not any(_is_uncaptioned(row.action_name) for take in takes for row in take.rows)
    splits = {False: _Split(), True: _Split()}
    for take in takes:
        _add_take(take, splits[take.held_out], described, keep_bare)
    for take in takes if mirror else []:
        rows = [_mirrored(row) for row in take.rows if mirrors(row)]
        whole = len(rows) == len(take.rows)
        _add_take(Take(take.clip.mirrored(), rows), splits[take.held_out], described, keep_bare and whole)

    shown = {key for split in splits.values() for key in split.spans}
    for name, row in {row.action_name: row for row in reversed(notes)}.items():
        if name not in shown:
            problems.append(f"{row.place}: no row gives a file for {name!r}")
    wordings = _wordings({key: rows for key, rows in described.items() if key in shown})
    stated = {key: _stated(described[key], problems) for key in wordings}

    places = {name: place for place, name in enumerate(dict.fromkeys(row.action_name for row in notes))}
    order = {key: (places.get(name, len(places)), name) for key, (name, _) in wordings.items()}

    def corpus(split: _Split) -> Corpus:
        actions = {
            wordings[key][0]: _action(split.clips, split.spans[key], wordings[key][1], stated[key])
            for key in sorted(split.spans, key=order.__getitem__)
        }
        if split.bare:
            most = _UNCAPTIONED_SHARE * sum(action.weight for action in actions.values()) or 1.0
            actions[UNCAPTIONED] = Action(split.bare, [], min(_weight(split.bare), most))
        return Corpus(split.clips, actions)

    return corpus(splits[False]), corpus(splits[True])
