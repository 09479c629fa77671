"""Plays an animation that a glTF file holds."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions, resampling
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.io.gltf_accessors import read_accessor, trusting
from ardy_rt.io.gltf_file import GltfFile, Json
from ardy_rt.io.gltf_nodes import Nodes, as_matrices
from ardy_rt.limits import LONGEST_DURATION, MOST_FRAMES, MOST_JOINT_FRAMES, check_limit, check_memory

PATHS = {"translation": 3, "rotation": 4, "scale": 3}
_USUAL_RATES = (30, 24, 25, 60, 50, 120)
# Keys that are further apart than the slower of these are not frames, and the curves between them matter.
_FRAME_RATES = (14.5, 1001)
_BYTES_TO_PLAY = 400  # of memory for each node in each frame
_MOST_NAMES_LISTED = 50


@dataclass(frozen=True)
class Channel:
    """`keys` [K, C] are at `times` [K]. A cubic spline's are [K, 3, C]: the slope in, the value and the slope out."""

    times: Doubles
    keys: Doubles
    interpolation: str

    def at(self, times: Doubles) -> Doubles:
        places = np.interp(times, self.times, np.arange(len(self.times)))
        if self.interpolation == "STEP":
            # A key's time is rounded to 32 bits, which may put it just after its own frame.
            return self.keys[np.searchsorted(self.times[1:], times * (1 + 1e-6) + 1e-5)]
        if self.interpolation == "LINEAR":
            return (resampling.spherical if self.keys.shape[1] == 4 else resampling.linear)(self.keys, places)
        before, after, s = places.astype(int), np.ceil(places).astype(int), places[:, None] % 1
        span = (self.times[after] - self.times[before])[:, None]
        start, end = self.keys[before], self.keys[after]
        slopes = span * s * (1 - s) * ((1 - s) * start[:, 2] - s * end[:, 0])
        return np.asarray(start[:, 1] + s**2 * (3 - 2 * s) * (end[:, 1] - start[:, 1]) + slopes)


@dataclass(frozen=True)
class Animation:
    """`channels` are by node and path. Frames are at `times`, from the first key to the last."""

    name: str
    extras: Json
    channels: dict[tuple[int, str], Channel]
    fps: float
    times: Doubles

    def world_matrices(self, tree: Nodes, nodes: list[int]) -> Doubles:
        """[T, nodes, 4, 4]."""
        needed = tree.with_ancestors(nodes)
        check_limit("the animation", len(self.times) * len(needed), "joint frames", MOST_JOINT_FRAMES)
        check_memory("the animation", len(self.times) * len(needed) * _BYTES_TO_PLAY)
        world = {-1: np.tile(np.eye(4), (len(self.times), 1, 1))}
        with np.errstate(all="ignore"):
            for node in needed:
                parts = (
                    channel.at(self.times)
                    if (channel := self.channels.get((node, path)))
                    else np.tile(still, (len(self.times), 1))
                    for path, still in zip(PATHS, _as_written(tree, node), strict=True)
                )
                world[node] = world[tree.parents[node]] @ as_matrices(*parts)
                if not np.abs(world[node]).max() < 1e9:
                    raise ArdyError(f"the keys of node {tree.name(node)!r:.80} are out of range")
        return np.stack([world[node] for node in nodes], axis=1)


def _as_written(tree: Nodes, node: int) -> tuple[Doubles, Doubles, Doubles]:
    """Its translation, rotation and scale, with any half turn back in the scale, since keys may replace just one."""
    (place, turn, scale), half = tree.stored(node), tree.turn_in_scale(node)
    return place, quaternions.multiply(turn, quaternions.inverse(half)), quaternions.rotate(half, scale)


def read_animation(gltf: GltfFile, tree: Nodes, wanted: str | None) -> Animation:
    """The one that is named `wanted`, or else the only one."""
    animations = gltf.document.get("animations", [])
    names = [str(each.get("name") or "").encode(errors="replace").decode() for each in animations]
    uses = Counter(names)
    labels = [name if name and uses[name] == 1 else f"{name} {n}".strip() for n, name in enumerate(names, 1)]
    described = animations[index := _choose(labels, wanted)]
    channels = {}
    with trusting(f"the animation {labels[index]!r:.80}"):
        for channel in described["channels"]:
            if (path := channel["target"]["path"]) in PATHS and "node" in channel["target"]:
                (node,) = tree.indices("a channel's target", [channel["target"]["node"]])
                channels[node, path] = _channel(gltf, described["samplers"][channel["sampler"]], PATHS[path])
    if not channels:
        raise ArdyError(f"the animation {labels[index]!r:.80} moves no joint")
    keyed = np.unique(np.concatenate([channel.times for channel in channels.values()]))
    check_limit("the animation", seconds := keyed[-1] - keyed[0], "seconds", LONGEST_DURATION)
    fps = _frame_rate(keyed - keyed[0])
    check_limit("the animation", frames := int(np.ceil(seconds * fps - 0.05)) + 1, "frames", MOST_FRAMES)
    extras = extras if isinstance(extras := described.get("extras"), dict) else {}
    return Animation(names[index], extras, channels, fps, keyed[0] + np.arange(frames) / fps)


def _choose(names: list[str], wanted: str | None) -> int:
    if not names:
        raise ArdyError("it holds no animation")
    if wanted is None and len(names) == 1:
        return 0
    listed = ", ".join(f"{name!r:.80}" for name in names[:_MOST_NAMES_LISTED])
    listed += f" and {len(names) - _MOST_NAMES_LISTED} more" * (len(names) > _MOST_NAMES_LISTED)
    if wanted is None:
        raise ArdyError(f"it holds {len(names)} animations; give animation (--animation) as one of {listed}")
    if wanted in names:
        return names.index(wanted)
    # Blender names an FBX file's animations "Armature|Run".
    found = [
        index
        for index, name in enumerate(map(str.casefold, names))
        if str(wanted).casefold() in (name, *name.split("|"))
    ]
    if len(found) != 1:
        raise ArdyError(f"it has {len(found) or 'no'} animations named {wanted!r:.80}; give one of {listed}")
    return found[0]


def _channel(gltf: GltfFile, sampler: Json, width: int) -> Channel:
    times = read_accessor(gltf, sampler["input"], 1)[:, 0].astype(np.float64)
    keys = read_accessor(gltf, sampler["output"], width).astype(np.float64)
    interpolation = sampler.get("interpolation", "LINEAR")
    shape = {"LINEAR": (width,), "STEP": (width,), "CUBICSPLINE": (3, width)}[interpolation]
    keys = keys.reshape(len(times), *shape)
    if np.diff(times).min(initial=0) < 0 or len(times) == 0:
        raise ValueError("its times do not rise")
    return Channel(times, keys, interpolation)


def _frame_rate(times: Doubles) -> float:
    """glTF has none. It is the rate on whose frames the keys lie, at `times` from 0."""
    steps = np.diff(times)
    steps = steps[steps > 0.9 / _FRAME_RATES[1]]
    own = []
    if len(steps):
        usual = np.quantile(steps, 0.5, method="lower")
        if (rate := 1 / steps[np.abs(steps / usual - 1) < 0.05].mean()) > _FRAME_RATES[0]:
            own = [round(rate) if abs(rate - round(rate)) < 2e-4 * rate else round(float(rate), 3)]
    for fps in (*own, *_USUAL_RATES):
        if np.mean(np.abs(times * fps - np.round(times * fps)) < 0.05) >= 0.9:
            return fps
    return min(max([_USUAL_RATES[0], *map(round, own)]), _USUAL_RATES[-1])


def rotations_of(matrices: Doubles) -> Doubles:
    """The rotations [..., 4] in matrices [..., 4, 4] that also scale."""
    axes = quaternions.unit(matrices[..., :3, :3].swapaxes(-1, -2)).swapaxes(-1, -2)
    return quaternions.from_matrix(axes * np.where(np.linalg.det(axes) < 0, -1, 1)[..., None, None])
