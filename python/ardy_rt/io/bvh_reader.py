"""Parses BVH text, leaving its units and axes as they are."""

import itertools
import re
import warnings
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ardy_rt._core import is_forearm_or_foot
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats, Skeleton, subtree
from ardy_rt.limits import LONGEST_DURATION, MOST_FRAMES, MOST_JOINT_FRAMES, MOST_JOINTS

_CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation")}
# How far a joint slides from its mean place, as a share of the longest bone.
_SLIDE_TO_WARN = 1e-3
_SLIDE_TO_REFUSE = 0.25
_LARGEST_NUMBER = 1e12  # squares must fit in float32
_SHORTEST_FRAME = 1e-5


@dataclass
class BvhJoint:
    """A joint as the file declares it."""

    name: str
    parent: int
    line: int
    offset: list[float] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)  # channel -> column, in the file's order
    end_site: list[float] | None = None
    rest_angles: list[float] = field(default_factory=list)  # degrees about X, Y and Z, if its OFFSET has them

    @property
    def rest_rotation(self) -> Doubles:
        """The channels replace it, as they do the offset."""
        order = self.rotation_order if len(self.rotation_order) == 3 else "zyx"
        angles = dict(zip("xyz", self.rest_angles or (0, 0, 0), strict=True))
        return quaternions.from_euler(order, np.radians([angles[axis] for axis in order]))

    @property
    def rotation_order(self) -> str:
        return "".join(channel[0] for channel in self.columns if channel.endswith("rotation"))

    @property
    def position_axes(self) -> str:
        return "".join(channel[0] for channel in self.columns if channel.endswith("position"))


@dataclass(frozen=True)
class BvhTake:
    """`root` [T, 3] is the root's world position in file units; `rotations` [T, J, 4] are local, xyzw.

    `slides` gives, for joints that do not keep their place, how far [T, 3] they are from their offset.
    `declared` has every joint of the file, which may be more than the skeleton's, and `header` is their text.
    """

    skeleton: Skeleton
    root: Floats
    rotations: Floats
    fps: float
    source: str = "the take"
    slides: dict[int, Doubles] = field(default_factory=dict)
    declared: list[BvhJoint] = field(default_factory=list)
    header: str = ""


class _Words:
    """The header's words in order, with the line that each came from."""

    def __init__(self, lines: list[str], source: str) -> None:
        self._lines = lines
        self._source = source
        self._pending: deque[str] = deque()
        self.line = 0

    def error(self, problem: str, line: int | None = None) -> ArdyError:
        return ArdyError(f"{self._source}, line {line or max(self.line, 1)}: {problem}")

    def take(self, wanted: str) -> str:
        while not self._pending:
            if self.line == len(self._lines):
                raise self.error(f"expected {wanted}, but the file ends")
            self._pending = deque(self._lines[self.line].split())
            self.line += 1
        return self._pending.popleft()

    def expect(self, keyword: str) -> None:
        word = self.take(repr(keyword))
        if keyword.endswith(":") and word[len(keyword) :] and word.lower().startswith(keyword.lower()):
            self._pending.appendleft(word[len(keyword) :])  # as in "Frames:20"
        elif word.lower() != keyword.lower():
            raise self.error(f"expected {keyword!r}, found {word[:40]!r}")

    def name(self) -> str:
        """Names may hold spaces, so one runs to the brace or the end of its line."""
        parts = [self.take("a joint name")]
        while self._pending and self._pending[0] != "{":
            parts.append(self._pending.popleft())
        return " ".join(parts)

    def number(self) -> float:
        word = self.take("a number")
        if not _is_finite(word):
            raise self.error(f"expected a finite number, found {word[:40]!r}")
        return float(word)

    def has_number(self) -> bool:
        """True if one comes next on this line."""
        return bool(self._pending) and _is_finite(self._pending[0])

    def count(self) -> int:
        word = self.take("a count")
        if not word.isdecimal() or len(word) > 18:
            raise self.error(f"expected a count, found {word[:40]!r}")
        return int(word)


def parse_bvh(text: str, source: str, end_sites: bool = False, *, may_be_empty: bool = False) -> BvhTake:
    """Reads one take. `source` names the text in errors. If it `may_be_empty`, no frames mean one at rest.

    With `end_sites`, each End Site becomes a joint named `<parent>_End` that never turns.
    Position channels replace a joint's OFFSET. Bones are rigid, so below the root they give their mean:
    with a warning if they vary a little, and with an error instead if they carry real movement.
    But hips that travel under a reference joint become the root.
    """
    lines = text.splitlines()
    words = _Words(lines, source)
    declared = _read_hierarchy(words, end_sites)
    words.expect("MOTION")
    header = "\n".join(
        [*lines[: words.line - 1], re.split("(?i)(?<!\\S)motion(?!\\S)", lines[words.line - 1])[0]]
    )
    frames, frame_time = _read_timing(words, len(declared), may_be_empty)
    width = sum(len(joint.columns) for joint in declared)
    values = _read_frames(words, lines, frames, width) if frames else np.zeros((1, width))

    offsets, slides = _offsets_and_slides(declared, values)
    longest_bone = np.linalg.norm(offsets[1:], axis=1).max(initial=0.0)
    reach = {joint: np.linalg.norm(slide, axis=1).max() for joint, slide in slides.items()}
    kept = _body(declared, [joint for joint in slides if reach[joint] > _SLIDE_TO_WARN * longest_bone])
    place = {joint: index for index, joint in enumerate(kept)}
    if sliding := [joint for joint in slides if place.get(joint)]:
        worst = max(sliding, key=lambda joint: reach[joint])
        _report_slide(words, declared[worst], reach[worst], longest_bone)

    joints = [declared[joint] for joint in kept]
    skeleton = Skeleton(
        [each.name for each in joints],
        [place.get(each.parent, -1) for each in joints],
        offsets[kept],
        rest_rotations=[each.rest_rotation if each.rest_angles else quaternions.IDENTITY for each in joints],
    )
    rotations = _rotations(joints, values)
    root, rotations[:, 0] = _in_world(declared, values, kept[0])
    slides = {place[joint]: slides[joint] for joint in sliding}
    return BvhTake(
        skeleton, root.astype(np.float32), rotations, 1 / frame_time, source, slides, declared, header
    )


def _read_timing(words: _Words, joints: int, may_be_empty: bool) -> tuple[int, float]:
    words.expect("Frames:")
    frames = words.count()
    if frames == 0 and not may_be_empty:
        raise words.error("the take has no frames")
    if frames > (most := min(MOST_FRAMES, MOST_JOINT_FRAMES // joints)):
        raise words.error(f"the take has {frames} frames; the limit is {most} for {joints} joints")
    for keyword in ("Frame", "Time:"):
        words.expect(keyword)
    frame_time = words.number()
    if frame_time < _SHORTEST_FRAME:
        raise words.error(f"the frame time must be positive, from {_SHORTEST_FRAME:g} s, not {frame_time:g}")
    if frames * frame_time > LONGEST_DURATION:
        raise words.error(f"the take lasts {frames * frame_time:g} s; the limit is {LONGEST_DURATION}")
    return frames, frame_time


def _body(joints: list[BvhJoint], sliding: list[int]) -> list[int]:
    """All that hangs from the lowest sliding joint that carries every limb, or else from the root."""
    parents = [joint.parent for joint in joints]
    limbs = {index for index, joint in enumerate(joints) if is_forearm_or_foot(joint.name)}
    for joint in reversed(sliding if len(limbs) > 2 else []):
        if limbs <= set(below := subtree(parents, joint)):
            return below
    return list(range(len(joints)))


def _read_hierarchy(words: _Words, end_sites: bool) -> list[BvhJoint]:
    joints: list[BvhJoint] = []
    open_joints: list[int] = []
    names: set[str] = set()
    next_column = itertools.count()

    def add(name: str) -> BvhJoint:
        if name in names:
            raise words.error(f"two joints are named {name[:80]!r}")
        if len(joints) == MOST_JOINTS:
            raise words.error(f"the skeleton has too many joints; the limit is {MOST_JOINTS}")
        names.add(name)
        joints.append(BvhJoint(name, open_joints[-1] if open_joints else -1, words.line))
        return joints[-1]

    def read_offset() -> tuple[list[float], list[float]]:
        """NVIDIA's SOMA files follow the offset with the joint's rotation at rest."""
        words.expect("{")
        words.expect("OFFSET")
        offset = [words.number() for _ in range(3)]
        return offset, [words.number() for _ in range(3 * words.has_number())]

    def open_joint() -> None:
        joint = add(words.name())
        joint.offset, joint.rest_angles = read_offset()
        words.expect("CHANNELS")
        for _ in range(words.count()):
            channel = words.take("a channel")
            if channel.lower() not in _CHANNELS - joint.columns.keys():
                raise words.error(f"unknown or repeated channel {channel[:40]!r}")
            joint.columns[channel.lower()] = next(next_column)
        open_joints.append(len(joints) - 1)

    words.expect("HIERARCHY")
    words.expect("ROOT")
    open_joint()
    while open_joints:
        word = words.take("'}'")
        if word == "}":
            open_joints.pop()
        elif word.upper() == "JOINT":
            open_joint()
        elif word.upper() == "END":
            words.name()
            offset, _ = read_offset()
            words.expect("}")
            joints[open_joints[-1]].end_site = offset
            if end_sites:
                add(f"{joints[open_joints[-1]].name}_End").offset = offset
        else:
            raise words.error(f"expected 'JOINT', 'End Site' or '}}', found {word[:40]!r}")
    return joints


def _is_finite(word: str) -> bool:
    try:
        return abs(float(word)) < _LARGEST_NUMBER
    except ValueError:
        return False


def _read_frames(words: _Words, lines: list[str], frames: int, width: int) -> Doubles:
    rows = {number: row for number, row in enumerate(lines[words.line :], words.line + 1) if row.strip()}
    if len(rows) != frames:
        raise words.error(f"the header promises {frames} frames, but the file holds {len(rows)}", len(lines))
    try:
        values = np.loadtxt(list(rows.values()), ndmin=2, comments=None)
        if values.shape[1] == width and (np.abs(values) < _LARGEST_NUMBER).all():
            return values
    except ValueError:
        pass  # The slow pass below finds the line.
    for number, row in rows.items():
        cells = row.split()
        if len(cells) != width:
            raise words.error(f"expected {width} values, found {len(cells)}", number)
        for cell in cells:
            if not _is_finite(cell):
                raise words.error(f"expected a finite number, found {cell[:40]!r}", number)
    raise words.error("the frames that follow are not plain numbers")


def _translations(joint: BvhJoint, values: Doubles) -> Doubles:
    translations = np.tile(joint.offset, (len(values), 1))
    for axis, letter in enumerate("xyz"):
        if (column := joint.columns.get(f"{letter}position")) is not None:
            translations[:, axis] = values[:, column]
    return translations


def _offsets_and_slides(joints: list[BvhJoint], values: Doubles) -> tuple[Doubles, dict[int, Doubles]]:
    offsets, slides = np.array([joint.offset for joint in joints]), {}
    for index, joint in enumerate(joints[1:], 1):
        # Some exporters fill unused position channels with zeros.
        if joint.position_axes and (translations := _translations(joint, values)).any():
            offsets[index] = translations.mean(axis=0)
            if np.ptp(translations, axis=0).any():
                slides[index] = translations - offsets[index]
    return offsets, slides


def _in_world(joints: list[BvhJoint], values: Doubles, index: int) -> tuple[Doubles, Doubles]:
    """A joint's positions [T, 3] and rotations [T, 4]."""
    position, rotation = np.zeros(3), quaternions.IDENTITY
    while index >= 0:
        turn = _rotations([joints[index]], values)[:, 0]
        position = _translations(joints[index], values) + quaternions.rotate(turn, position)
        rotation, index = quaternions.multiply(turn, rotation), joints[index].parent
    return position, rotation


def _report_slide(words: _Words, joint: BvhJoint, slide: float, longest_bone: float) -> None:
    problem = f"joint {joint.name!r} slides by {slide:.3g} units"
    if slide > _SLIDE_TO_REFUSE * longest_bone:
        raise words.error(f"{problem}, but only the root may change position", joint.line)
    if slide > _SLIDE_TO_WARN * longest_bone:
        message = words.error(f"{problem}; in a saved .bvh or .glb its bone has its mean length", joint.line)
        warnings.warn(str(message), stacklevel=3)


def _rotations(joints: list[BvhJoint], values: Doubles) -> Floats:
    by_order: dict[str, list[int]] = {}
    for index, joint in enumerate(joints):
        by_order.setdefault(joint.rotation_order, []).append(index)

    rotations = np.empty((len(values), len(joints), 4), dtype=np.float32)
    for order, members in by_order.items():
        columns = [[joints[index].columns[f"{axis}rotation"] for axis in order] for index in members]
        rotations[:, members] = quaternions.from_euler(order, np.radians(values[:, np.array(columns, int)]))
    return rotations
