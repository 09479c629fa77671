"""Reads a CSV of captions as spreadsheets save it."""

import csv
import io
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar, get_args

from ardy_rt import ArdyError
from ardy_rt.text.actions import HAND_SHAPES, hand_shapes
from ardy_rt.text.encoders import ENCODERS, MINILM
from ardy_rt.text.prompts import check_text
from ardy_train.data.corpus import Kind

# Headings are compared by their letters alone, so "Start (s)" is "starts".
_HEADINGS = {
    "file": r"(bvh)?file(name|path)?|bvh|(clip|take)(name)?|path",
    "caption": r"caption|description|prompt|text",
    "start": r"(start|begin)(time)?(s|secs?|seconds)?",
    "end": r"(end|stop)(time)?(s|secs?|seconds)?",
    "split": r"split",
    "animation": r"animation(name)?",
    "action_name": r"actionname",
} | {name: name for name in ("once", "kind", "part", "layer", "plain", "mirror", "weight", "odds", "hands")}
# Ignoring such a column would caption whole takes by mistake.
_OTHER_TIMING = (
    r"(start|begin|end|stop|first|last|from|to|in|out)(frame|time|tc|ms|millis).*|frame(start|end)|from|to"
)
_HELD_OUT = {"train": False, "training": False} | dict.fromkeys(("test", "val", "validation"), True)
_YES = dict.fromkeys(("yes", "true", "1"), True) | dict.fromkeys(("no", "false", "0"), False)
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_PARTS = {part: part for part in ("enter", "exit", "moving")}
# A studio's table may use these headings for something else.
_OPTIONAL_CHOICES: dict[str, Collection[str]] = {
    "kind": _KINDS,
    "part": _PARTS,
    "layer": _YES,
    "plain": _YES,
    "mirror": _YES,
    "hands": HAND_SHAPES,
}
_Value = TypeVar("_Value")
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d\d?)?) ?s?", re.IGNORECASE)


@dataclass(frozen=True)
class CaptionRow:
    """`place` names the row in messages. Times are seconds. What the row leaves blank is None, or empty."""

    place: str
    file: str
    animation: str
    captions: tuple[str, ...]
    start: float | None
    end: float | None
    held_out: bool | None
    action_name: str
    once: bool | None
    kind: Kind | None
    part: str | None
    layer: bool | None
    plain: bool | None
    mirror: bool | None
    weight: float | None
    odds: float | None
    hands: tuple[str, str] | None


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def _columns(headings: list[str]) -> dict[str, list[int]]:
    return {
        column: [index for index, heading in enumerate(headings) if re.fullmatch(pattern, _letters(heading))]
        for column, pattern in _HEADINGS.items()
    }


def _lines(text: str, source: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield f"{source}, line {line}", [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ArdyError(f"{source}, line {line}: a quotation mark is misplaced or not closed") from error


def _find_header(text: str, source: str) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter."""
    for number, line in enumerate(io.StringIO(text, newline="")):
        for delimiter in ",;\t":
            columns = _columns(line.split(delimiter))
            if columns["file"] and columns["caption"]:
                return number, delimiter
    raise ArdyError(f"{source}, line 1: expected a header with the columns 'file' and 'caption'")


def _check_header(headings: list[str], place: str) -> None:
    columns = _columns(headings)
    for column, indices in columns.items():
        if column != "caption" and len(indices) > 1:
            first, second = (headings[index] for index in indices[:2])
            raise ArdyError(f"{place}: both {first!r} and {second!r} could be the {column!r} column")
    timed = columns["start"] + columns["end"]
    suspect = _OTHER_TIMING + ("|duration.*|length.*" if timed else "")
    for index, heading in enumerate(headings):
        if len(timed) < 2 and index not in timed and re.fullmatch(suspect, _letters(heading)):
            raise ArdyError(
                f"{place}: column {index + 1} is {heading!r}, but times must be seconds under 'start' and 'end'"
            )


def _seconds(column: str, cell: str) -> float | None:
    if not cell:
        return None
    if not (match := _TIME.fullmatch(cell)):
        raise ArdyError(f"{column} must be seconds, such as 1.5 or 0:01.5, not {cell[:40]!r}")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def _choice(column: str, cell: str, choices: dict[str, _Value]) -> _Value | None:
    if cell and cell.lower() not in choices:
        raise ArdyError(f"{column} must be blank or one of {', '.join(choices)}, not {cell[:40]!r}")
    return choices.get(cell.lower())


def _positive(column: str, cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".")) if cell else None
    except ValueError:
        value = math.nan
    if value is not None and not 1e-6 <= value <= 1e6:
        raise ArdyError(f"{column} must be a number from 0.000001 to a million, not {cell[:40]!r}")
    return value


def _row(place: str, cells: list[str], columns: dict[str, list[int]], width: int) -> CaptionRow:
    if any(cells[width:]):
        raise ArdyError("it has more cells than the header: put quotation marks around the caption")
    cells = cells + [""] * width
    cell = {column: cells[indices[0]] if indices else "" for column, indices in columns.items()}
    about_file = any(cell[column] for column in ("start", "end", "part", "odds"))
    if not cell["file"] and (about_file or not cell["action_name"]):
        raise ArdyError("it names no file")
    captions = [ENCODERS[MINILM].normalise(cells[index]) for index in columns["caption"]]
    for text in (*captions, cell["action_name"]):
        check_text(text)
    start, end = _seconds("start", cell["start"]), _seconds("end", cell["end"])
    if end is not None and end <= (start or 0):
        raise ArdyError(f"it ends at {end:g} s, which is not after its start at {start or 0:g} s")
    once, kind = _choice("once", cell["once"], _YES), _choice("kind", cell["kind"], _KINDS)
    if kind and once is not None and once != (kind == "once"):
        raise ArdyError(f"once is {cell['once']!r}, but its kind is {kind!r}")
    return CaptionRow(
        place=place,
        file=cell["file"],
        animation=cell["animation"],
        captions=tuple(filter(None, captions)),
        start=start,
        end=end,
        held_out=_choice("split", cell["split"], _HELD_OUT),
        action_name=" ".join(cell["action_name"].lower().split()),
        once=once,
        kind=kind,
        part=_choice("part", cell["part"], _PARTS),
        layer=_choice("layer", cell["layer"], _YES),
        plain=_choice("plain", cell["plain"], _YES),
        mirror=_choice("mirror", cell["mirror"], _YES),
        weight=_positive("weight", cell["weight"]),
        odds=_positive("odds", cell["odds"]),
        hands=hand_shapes(cell["hands"]) if cell["hands"] else None,
    )


def _drop_foreign_columns(columns: dict[str, list[int]], rows: list[list[str]], place: str) -> None:
    for column, choices in _OPTIONAL_CHOICES.items():
        used = {
            cell.lower() for cells in rows for index in columns[column] for cell in cells[index : index + 1]
        }
        words = {word for cell in used for word in re.findall(r"\w+", cell)} if column == "hands" else used
        if used - {""} and not words & set(choices):
            warnings.warn(
                f"{place}: {column!r} is ignored, as it holds none of {', '.join(choices)}", stacklevel=2
            )
            columns[column] = []


def read_caption_table(content: bytes, source: str, problems: list[str]) -> list[CaptionRow]:
    """The good rows. Each bad one adds a line to `problems`."""
    rows = []
    try:
        text = unicodedata.normalize("NFC", content.decode("utf-8-sig"))
        above, delimiter = _find_header(text, source)
        # Titles above the header are blanked, since they need not be valid CSV.
        text = "\r\n" * above + "".join(io.StringIO(text, newline="").readlines()[above:])
        lines = (line for line in _lines(text, source, delimiter) if any(line[1]))
        place, headings = next(lines)
        _check_header(headings, place)
        columns = _columns(headings)
        width = max(index for index, heading in enumerate(headings, 1) if heading)
        body = []
        try:
            for line in lines:
                body += [line] if line[1] != headings else []
        except ArdyError as error:
            problems.append(str(error))
        _drop_foreign_columns(columns, [cells for _, cells in body], place)
        for place, cells in body:
            try:
                rows.append(_row(place, cells, columns, width))
            except ArdyError as error:
                problems.append(f"{place}: {error}")
    except UnicodeDecodeError as error:
        number = content.count(b"\n", 0, error.start) + 1
        problems.append(f'{source}, line {number}: it is not UTF-8 text; save it as "CSV UTF-8"')
    except ArdyError as error:
        problems.append(str(error))
    return rows
