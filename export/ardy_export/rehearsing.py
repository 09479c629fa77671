"""Plays each one-shot a few times, and notes what the runtime needs to play it exactly once.

docs/one-shots.md describes the method.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ardy_export.folder import write_manifest
from ardy_rt import Model, Motion, _core, load
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.models.folder import ACTIONS, ModelFolder
from ardy_train.text import Entry, Table
from ardy_train.text.rehearsal import Layer, Rehearsal

_TAKES = 12
_NEARLY_ALL = 0.9  # of the takes
_HANDS, _FEET, _HEAD = ("LeftHand", "RightHand"), ("LeftFoot", "RightFoot"), "Head"

# In seconds.
_LEAD_IN = 0.8
_EARLY = 0.25  # a one-shot that is still asked for at its end begins again
_FADE = 0.25  # at the end of a layer

# In metres.
_UNMISTAKABLE = 0.12  # by which a mark lies beyond any pose of standing or walking
_STEP, _DIP = 0.22, 0.3  # the most that a layer's feet rise and its head sinks
_BUSY = 0.15  # that a hand moves
_LEAP = 0.15  # that the pelvis rises

_BLOW = 1.3  # m³/s; see `_blow`
_FASTEST_WALK = 1.5  # m/s
_SPEEDS = np.arange(0, 6.1, 0.5).tolist()  # m/s
_NARROW, _WIDE = 1.05, 2.3  # radians to either side of a mark
_SKY = 10.0  # metres

# As in csrc/diffusion/performer.cpp.
_END_OF_REACH, _MARK_MARGIN, _EARLIEST = 0.75, 0.08, 0.6


def _takes(model: Model, entry: Entry) -> list[Motion]:
    """From standing, with the prompt held for long enough to repeat."""
    rest = model.prompts.plan(entry.code).rest
    takes = model.generate(
        [(0, rest if rest.size else None), (_LEAD_IN, entry.code)],
        _LEAD_IN + 2 * (entry.seconds or 0) + 1,
        num_samples=_TAKES,
        guidance=(_core.ONE_SHOT_GUIDANCE, 1),
        seed=0,
    )
    return [take.trim(_LEAD_IN) for take in takes]


def _spots(takes: Sequence[Motion], joint: int) -> tuple[Floats, Floats, Floats]:
    """A joint's distance from the pelvis, its bearing from the first heading, and its height, each [takes, T]."""
    places, headings = np.array([take.positions for take in takes]), np.array([t.headings for t in takes])
    x, _, z = np.moveaxis(places[:, :, joint] - places[:, :, 0], -1, 0)
    return np.hypot(x, z), np.arctan2(x, z) - headings[:, :1], places[:, :, joint, 1]


def _aimed(reach: Floats, bearings: Floats) -> tuple[float, float]:
    """The mean of the takes' `bearings`, and how far nearly all that go that way `reach`."""
    mean = float(np.angle(np.exp(1j * bearings).sum())) % math.tau
    aimed = reach[np.cos(bearings - mean) >= math.cos(_NARROW)]
    return mean, float(np.quantile(aimed, 1 - _NEARLY_ALL)) if aimed.size else 0


def _usual(values: Floats) -> float:
    """What nearly all takes get up to."""
    return float(np.quantile(values.max(axis=1), 1 - _NEARLY_ALL))


def _marks(takes: Sequence[Motion], plain: Sequence[Motion], frames: int) -> list[Rehearsal]:
    """Heights that a joint gets to within `frames`, and never in `plain` motion. The clearest come first."""
    scored = []
    for name in (*_HANDS, *_FEET, _HEAD):
        joint = takes[0].skeleton.index(name)
        height, plain_height = _spots(takes, joint)[2][:, :frames], _spots(plain, joint)[2]
        up, down = _usual(height), -_usual(-height)
        anywhere = Rehearsal("mark", joint=joint, highest=_SKY)
        if (margin := up - plain_height.max()) > _UNMISTAKABLE:
            scored.append((margin, replace(anywhere, lowest=up - 0.3 * margin)))
        if (margin := plain_height.min() - down) > _UNMISTAKABLE:
            # Arms fly about in any vigorous action, so a lowered head says more.
            scored.append((2 * margin, replace(anywhere, highest=max(down + 0.3 * margin, 0))))
    return [mark for _, mark in sorted(scored, key=lambda pair: -pair[0])]


def _blow(takes: Sequence[Motion], joint: int, frames: int) -> tuple[float, Rehearsal]:
    """A joint's hardest move outwards, and the mark at the end of it. Hardness is speed times reach squared."""
    fps, rows = takes[0].fps, np.arange(len(takes))
    reach, bearings, height = _spots(takes, joint)
    places = np.array([take.positions[:, joint] - take.root_positions for take in takes])
    speeds = np.linalg.norm(np.diff(places, axis=1), axis=-1) * fps
    goes_on = np.diff(reach, axis=1) * fps > _END_OF_REACH
    # The frames at which it stops going out, each with the speed that it came at.
    stops = goes_on[:, :-1] & ~goes_on[:, 1:] & (height[:, 1:-1] > _STEP)
    run_in = np.maximum(speeds[:, :-1], np.pad(speeds[:, :-2], ((0, 0), (1, 0))))
    hardness = (stops * run_in * reach[:, 1:-1] ** 2)[:, :frames]
    at = hardness.argmax(axis=1) + 1
    bearing, out = _aimed(reach[rows, at], bearings[rows, at])
    up = float(np.median(height[rows, at])) * (0.6 if takes[0].skeleton.names[joint] in _FEET else 0.75)
    lead = float(np.median(at)) / fps
    mark = Rehearsal(
        "strike",
        lead,
        joint=joint,
        reach=0.8 * out,
        bearing=bearing,
        lowest=max(up, 0),
        highest=_SKY,
    )
    # Blows vary in direction, so that counts only where a wind-up reaches as far.
    wind_up = reach[:, round(_EARLIEST * lead * fps) : round((lead - _EARLY) * fps)]
    return _usual(hardness), replace(mark, spread=_NARROW if (wind_up > mark.reach).any() else _WIDE)


def _arrivals(takes: Sequence[Motion], mark: Rehearsal) -> list[NDArray[np.intp]]:
    """The frames at which each take has its climax."""
    if mark.climax == "takeoff":
        return [
            np.array([round(e.time * take.fps) for e in take.events if e.name == "takeoff"], np.intp)
            for take in takes
        ]
    reach, bearings, height = _spots(takes, mark.joint)
    shortfall = mark.reach - reach * (np.cos(bearings - mark.bearing) >= math.cos(mark.spread))
    misses = np.max([shortfall, mark.lowest - height, height - mark.highest], axis=0)
    arrivals = []
    for miss, out in zip(misses, reach, strict=True):
        frames, is_away = [], False
        for frame in range(len(miss) - 1):
            is_away = is_away or miss[frame] > _MARK_MARGIN
            goes_on = mark.climax == "strike" and (out[frame + 1] - out[frame]) * takes[0].fps > _END_OF_REACH
            if (
                is_away
                and miss[frame] <= 0
                and not goes_on
                and frame >= round(_EARLIEST * mark.lead * takes[0].fps)
            ):
                frames.append(frame)
                is_away = False
        arrivals.append(np.array(frames, np.intp))
    return arrivals


def _timed(takes: Sequence[Motion], mark: Rehearsal, entry: Entry) -> Rehearsal | None:
    """None unless nearly every take has that climax within the action's own time."""
    fps, arrivals, seconds = takes[0].fps, _arrivals(takes, mark), entry.seconds or 0
    firsts = [own[0] / fps for own in arrivals if own.size and own[0] / fps < seconds + _EARLY]
    if len(firsts) < _NEARLY_ALL * len(takes):
        return None
    lead = mark.lead or float(np.median(firsts))
    follow = seconds - lead - _EARLY
    if mark.climax == "takeoff":
        flights = [next((e.time for e in take.events if e.name == "land"), 0) for take in takes]
        # A second leap may follow straight on from the landing, so the prompt returns by then. The runtime
        # adds time for one that it carries along a path. Tumbling has more to finish.
        if np.median([take.positions[:, take.skeleton.index(_HEAD), 1].min() for take in takes]) > 0.8:
            follow = min(follow, (float(np.median(flights)) - lead) * (0.5 if entry.while_moving else 1))
    return replace(mark, lead=lead, follow=max(follow, 0.15))


def _layer_shares(skeleton: Skeleton, take: Motion) -> dict[int, float]:
    """The spine by degrees, the head, and each arm that does more than hang."""

    def chain(joint: int) -> list[int]:
        return [*chain(int(skeleton.parents[joint])), joint] if joint > 0 else []

    hands = [skeleton.index(name) for name in _HANDS]
    spine = [joint for joint in chain(hands[0]) if joint in chain(hands[1])]
    busy = [hand for hand in hands if np.ptp(take.positions[:, hand, 1]) > _BUSY]
    shares = {joint: 1.0 for end in (skeleton.index(_HEAD), *busy) for joint in chain(end)}
    shares |= {joint: round(place / len(spine), 2) for place, joint in enumerate(spine, 1)}
    return dict(sorted(shares.items()))


def _layer(takes: Sequence[Motion], entry: Entry, rehearsal: Rehearsal) -> Layer | None:
    """The most typical take's upper body, if the action can do without its legs."""
    skeleton, fps = takes[0].skeleton, takes[0].fps
    frames = round((entry.seconds or 0) * fps) + 1
    places = np.array(
        [take.positions[:frames] - take.root_positions[:frames, None] * (1, 0, 1) for take in takes]
    )
    rises = np.median(np.ptp(places[..., 1], axis=1), axis=0)
    feet, hands = ([skeleton.index(name) for name in names] for names in (_FEET, _HANDS))
    keeps_footing = entry.in_place and rises[feet].max() < _STEP and rises[skeleton.index(_HEAD)] < _DIP
    is_of_the_arms = entry.while_moving or (keeps_footing and rises[hands].max() > 2 * _BUSY)
    if rehearsal.climax == "takeoff" or not is_of_the_arms:
        return None
    tracks = places[:, :, hands].reshape(len(takes), -1)
    unlike = np.linalg.norm(tracks[:, None] - tracks, axis=-1).sum(axis=1)
    strike = -1
    if rehearsal.climax == "strike":
        arrivals = _arrivals(takes, rehearsal)
        unlike += [0 if own.size else np.inf for own in arrivals]
        strike = int(arrivals[unlike.argmin()][0])
        frames = strike + round((rehearsal.follow + _FADE) * fps) + 1
    take = takes[unlike.argmin()].trim(0, (frames - 1) / fps)
    shares = _layer_shares(skeleton, take)
    world = skeleton.forward_kinematics(take.root_positions, take.rotations)[1][:, list(shares)]
    # A blow goes straight ahead, wherever the take's went.
    aside = _spots([take], rehearsal.joint)[1][0, strike] if strike >= 0 else 0
    to_front = quaternions.from_euler("y", -take.headings[:1] - aside)
    return Layer(shares, quaternions.multiply(to_front, world).astype(np.float32), strike)


def _leaps_at(model: Model, entry: Entry, speed: float, within: float) -> bool:
    """Whether nearly every take leaps clear within so many seconds, from the gait that is nearest to `speed`."""
    gaits = [action for action in model.actions.values() if action.speed > 0]
    gait = min(gaits, key=lambda action: abs(action.speed - speed)).code if gaits and speed else None
    with model.crowd(_TAKES, gait, realtime=False, guidance=(_core.ONE_SHOT_GUIDANCE, 1), seed=0) as crowd:
        crowd.steer(np.tile([0, speed], (_TAKES, 1)))
        crowd.advance(2 * _LEAD_IN)
        for member in crowd:
            member.set_prompt(entry.code)
        poses = [crowd.advance(1 / model.fps) for _ in range(round(within * model.fps))]
    heights = np.max([each.positions[:, 0, 1] for each in poses], axis=0)
    return bool(np.quantile(heights, 1 - _NEARLY_ALL) > model.skeleton.offsets[0, 1] + _LEAP)


def _speeds(model: Model, entry: Entry) -> list[list[float]]:
    """A network leaps weakly at speeds that lie between, or beyond, those that it was shown."""
    works = [_leaps_at(model, entry, speed, entry.seconds or 0) for speed in _SPEEDS]
    edges = np.flatnonzero(np.diff(works, prepend=False, append=False)).reshape(-1, 2)
    return [[_SPEEDS[first], _SPEEDS[end - 1]] for first, end in edges]


def rehearse(model: Model, entry: Entry, plain: Sequence[Motion], limbs: str | None) -> Rehearsal:
    """No mark may be met by `plain` motion. The `limbs` that strike are "hands", "feet", "" or else measured."""
    takes, seconds = _takes(model, entry), entry.seconds or 0
    frames = round(seconds * model.fps)
    ends = {"hands": _HANDS, "feet": _FEET, "": (), None: (*_HANDS, *_FEET)}[limbs]
    blows = sorted(
        (_blow(takes, model.skeleton.index(end), frames) for end in ends), key=lambda pair: -pair[0]
    )
    strikes = [mark for hardness, mark in blows[:1] if limbs or (hardness > _BLOW and entry.in_place)]
    leap = Rehearsal("takeoff")
    # Unless it is said to strike, a jump that swings its arms is a jump.
    marks = [*strikes, leap] if limbs else [leap, *strikes]
    timed = (_timed(takes, mark, entry) for mark in [*marks, *_marks(takes, plain, frames)])
    found = next(filter(None, timed), Rehearsal())
    layer = _layer(takes, entry, found)
    is_carried = entry.while_moving and found.climax == "takeoff"
    return replace(found, layer=layer, speeds=_speeds(model, entry) if is_carried else ())


def rehearsed(table: Table, model: Model, names: Sequence[str], strikes: Mapping[str, str]) -> Table:
    """`table`, with the one-shots in `names` rehearsed on `model`. `strikes` has the limbs of any that are known."""
    gaits = [entry.code for entry in table.actions.values() if 0 < entry.speed < _FASTEST_WALK]
    rest = model.prompts.plan(table.actions[names[0]].code).rest
    prompts = [rest if rest.size else None, *gaits]
    plain = [take for prompt in prompts for take in model.generate(prompt, 3, num_samples=4, seed=0)]
    actions = dict(table.actions)
    for name in names:
        actions[name] = replace(
            actions[name], rehearsal=rehearse(model, actions[name], plain, strikes.get(name))
        )
    return replace(table, actions=actions)


def rehearse_new_actions(folder: Path) -> None:
    """For a folder that is being written, and has no graphs yet."""
    model = ModelFolder(folder)
    if model.text_file != ACTIONS:
        return
    table = Table.load(folder / ACTIONS)
    if names := [name for name, own in table.actions.items() if own.kind == "once" and not own.rehearsal]:
        rehearsed(table, load(folder, backend="cpu"), names, {}).save(folder / ACTIONS)
        write_manifest(folder, model.manifest)
