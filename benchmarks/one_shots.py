"""Counts what one `play` does, by measures that share nothing with the runtime's events, and compares the two.

python benchmarks/one_shots.py [SEEDS [ACTION ...]]
"""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.signal import find_peaks

import ardy_rt
from ardy_rt import Model, Motion

Frames = NDArray[np.intp]

# The prompt, and the stick's m/s if it has one.
SETTINGS = [
    ("stand", None),
    ("stand", 0),
    ("walk", None),
    ("run", None),
    *(("walk", speed) for speed in (0.6, 1.4)),
    *(("run", speed) for speed in (2.2, 3, 4, 5, 6)),
]


def _joint(motion: Motion, name: str) -> NDArray[np.float32]:
    return motion.positions[:, motion.skeleton.index(name)]


def _peaks(values: NDArray[np.float32], height: float, prominence: float) -> Frames:
    return np.asarray(find_peaks(values, height=height, prominence=prominence)[0], np.intp)


def arm_thrusts(motion: Motion) -> Frames:
    """Where the right arm, raised to about shoulder height, is furthest out.

    A guard also swings outwards as it is lowered, so a fist that falls by 8 cm in 0.2 s counts only if it is
    43 cm out, which is 80% of the arm.
    """
    arm = _joint(motion, "RightHand") - _joint(motion, "RightArm")
    out = np.hypot(arm[:, 0], arm[:, 2]) - np.maximum(-0.25 - arm[:, 1], 0)
    peaks, heights = _peaks(out, height=0.38, prominence=0.1), arm[:, 1]
    falls = heights[np.maximum(peaks - 2, 0)] - heights[np.minimum(peaks + 2, len(out) - 1)]
    return np.compress((falls < 0.08) | (out[peaks] > 0.43), peaks)


def throws(motion: Motion) -> Frames:
    """Where the right hand, above the shoulder, passes it on its way forward and goes on for 30 cm."""
    arm = _joint(motion, "RightHand") - _joint(motion, "RightArm")
    facing = np.median(motion.headings)
    ahead = arm[:, 0] * np.sin(facing) + arm[:, 2] * np.cos(facing)
    peaks = _peaks(ahead, height=0.3, prominence=0.2)
    overarm = [((arm[:peak, 1] > 0) & (ahead[:peak] < ahead[peak] - 0.2))[-10:].any() for peak in peaks]
    return np.compress(overarm, peaks)


def jumps(motion: Motion) -> Frames:
    """Where the pelvis is highest, if that is 15 cm above where it stands."""
    return _peaks(motion.root_positions[:, 1], height=motion.skeleton.offsets[0, 1] + 0.15, prominence=0.1)


def rolls(motion: Motion) -> Frames:
    """Where the body is upside down."""
    return _peaks(motion.root_positions[:, 1] - _joint(motion, "Head")[:, 1], height=0.15, prominence=0.4)


COUNTERS: dict[str, Callable[[Motion], Frames]] = {
    "punch": arm_thrusts,
    "jump": jumps,
    "roll": rolls,
    "throw": throws,
}


def played(model: Model, action: str, prompt: str, speed: float | None, seeds: int) -> list[Motion]:
    """The 6 s after a `play`, which each seed gets at another moment of its stride."""
    with model.crowd(seeds, prompt, realtime=False, seed=100) as crowd:
        if speed is not None:
            crowd.steer(np.tile([0, speed], (seeds, 1)))
        crowd.advance(2)
        motions = []
        for frame in range(6 * model.fps + seeds):
            if frame < seeds:
                crowd[frame].start_recording()
                crowd[frame].play(action)
            elif frame >= 6 * model.fps:
                motions.append(crowd[frame - 6 * model.fps].stop_recording())
            crowd.advance(1 / model.fps)
    return motions


def has_returned(motion: Motion, prompt: str, speed: float | None, model: Model) -> bool:
    """In its last second it is upright, with the right hand low, and at the prompt's or the stick's speed."""
    last = motion.trim(motion.duration - 1)
    wanted = model.actions[prompt].speed if speed is None else speed
    pace = np.linalg.norm(last.root_positions[-1] - last.root_positions[0]) / (last.duration - 1 / last.fps)
    hand = np.mean(_joint(last, "RightHand")[:, 1] - _joint(last, "RightArm")[:, 1])
    return bool(
        _joint(last, "Head")[:, 1].min() > 1.25 and hand < -0.12 and abs(pace - wanted) < 0.15 + 0.3 * wanted
    )


def frames_of(motion: Motion, name: str) -> list[int]:
    return [round(event.time * motion.fps) for event in motion.events if event.name == name]


def event_errors(action: str, motion: Motion) -> dict[str, int] | None:
    """Frames by which each event follows what the finished motion shows. None if one is missing or doubled."""
    moment = int(COUNTERS[action](motion)[0])
    seen = {"strike": moment} if action in ("punch", "throw") else {}
    if action == "jump":
        soles = [
            _joint(motion, side + name)[:, 1] - rest
            for side in ("Left", "Right")
            for name, rest in (("Foot", 0.08), ("ToeBase", 0.03))
        ]
        down = np.flatnonzero(np.min(soles, axis=0) < 0.03)
        seen = {
            "takeoff": down[down < moment].max(initial=0) + 1,
            "land": down[down > moment].min(initial=len(motion)),
        }
    if any(len(frames_of(motion, name)) != 1 for name in ("start", "end", *seen)):
        return None
    return {name: frames_of(motion, name)[0] - frame for name, frame in seen.items()}


def report(label: str, action: str, motions: list[Motion], returned: list[bool]) -> None:
    counts = np.array([len(COUNTERS[action](motion)) for motion in motions])
    good = [
        motion for motion, count, back in zip(motions, counts, returned, strict=True) if count == 1 and back
    ]
    errors = [own for motion in good if (own := event_errors(action, motion)) is not None]
    spans = {name: [own[name] for own in errors] for name in (errors[0] if errors else ())}
    lags = ", ".join(
        f"{name} within 2 frames in {sum(abs(each) <= 2 for each in own)} ({min(own):+d} to {max(own):+d})"
        for name, own in spans.items()
    )
    climax = np.median([COUNTERS[action](motion)[0] / motion.fps for motion in good] or [np.nan])
    end = np.median([frame / motion.fps for motion in good for frame in frames_of(motion, "end")] or [np.nan])
    print(
        f"{action:6} {label:14} {len(good):3}/{len(motions)} (none {sum(counts == 0)}, more {sum(counts > 1)});"
        f" climax {climax:.2f} s, end {end:.2f} s; events right in {len(errors)} {lags}"
    )


def main(seeds: int, actions: list[str]) -> None:
    model = ardy_rt.load(backend="cpu", threads=1)
    for action in actions:
        for prompt, speed in SETTINGS:
            motions = played(model, action, prompt, speed, seeds)
            returned = [has_returned(motion, prompt, speed, model) for motion in motions]
            report(prompt if speed is None else f"{prompt} {speed} m/s", action, motions, returned)
        clips = model.generate(action, once=True, num_samples=seeds, seed=100)
        upright = [bool(_joint(clip, "Head")[[0, -1], 1].min() > 1.4) for clip in clips]
        report("once=True", action, clips, upright)
        clips = model.generate(f"{action}, then walk", 7, num_samples=seeds, seed=100)
        report("then walk", action, clips, [has_returned(clip, "walk", None, model) for clip in clips])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20, sys.argv[2:] or list(COUNTERS))
