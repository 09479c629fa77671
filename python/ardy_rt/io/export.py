"""How a motion is to be saved, apart from where."""

from dataclasses import dataclass

from ardy_rt.checks import number
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import resampling, root_motion
from ardy_rt.geometry.axes import Axes
from ardy_rt.geometry.frames import Frames
from ardy_rt.io.extensions import GLTF, SCENES, VRMA
from ardy_rt.limits import LONGEST_DURATION, MOST_FRAMES, MOST_JOINT_FRAMES, check_limit, check_memory

ROOTS = ("hips", "in-place", "bone")
ENGINE_RATE = 30  # Unreal skips a glTF animation that ends between two such frames
_FASTEST_RATE = 10_000
_BYTES_TO_SAVE = 200  # of memory for each joint in each frame, in the most demanding format


@dataclass(frozen=True)
class Export:
    """The keywords of `Motion.save`."""

    rate: float | None = None
    velocities: bool = False
    root: str = "hips"
    axes: str | None = None
    units: str | None = None
    name: str | None = None

    @property
    def converts(self) -> bool:
        return self.axes is not None or self.units is not None

    def file_axes(self) -> Axes:
        return Axes.named(self.axes, self.units)

    def check(self, extension: str) -> None:
        """Raises ArdyError if a motion could not be saved like this."""
        if self.rate is not None and not 0 < number("the output rate", self.rate) <= _FASTEST_RATE:
            raise ArdyError(
                f"the output rate must be above 0 and at most {_FASTEST_RATE} a second, not {self.rate:g}"
            )
        if self.velocities and extension != ".csv":
            raise ArdyError(f"velocities are for the G1 robot's .csv, not {extension}")
        if self.root not in ROOTS:
            raise ArdyError(f"root must be one of {', '.join(ROOTS)}, not {self.root!r:.40}")
        if self.root == "bone" and extension not in SCENES:
            raise ArdyError(f"root motion on a bone of its own is for {', '.join(SCENES)}, not {extension}")
        if self.name is not None and extension not in (*SCENES, VRMA):
            raise ArdyError(f"a clip has a name only in {', '.join((*SCENES, VRMA))}, not in {extension}")
        if self.name is not None and not (
            isinstance(self.name, str) and self.name.strip() and self.name.isprintable()
        ):
            raise ArdyError(f"a clip's name must be printable text, not {self.name!r:.40}")
        if not self.file_axes().are_ours and extension not in (".bvh", ".npz"):
            fixed = "; such a file says what it is in, and engines convert it" if extension in SCENES else ""
            raise ArdyError(f"axes and units are for .bvh and .npz, not {extension}{fixed}")

    def frames_saved(self, frames: int, fps: float, is_loop: bool = False) -> int:
        return resampling.frames_at_rate(frames, fps, self.rate or fps, is_loop)

    def check_size(self, frames: int, fps: float, joints: int, more_bytes: int = 0) -> None:
        """Raises ArdyError if such a motion is past a limit, or saving it and holding `more_bytes` would not fit."""
        saved, rate = self.frames_saved(frames, fps), self.rate or fps
        subject = f"with {joints} joints at {rate:g} frames a second, the motion"
        check_limit(subject, saved, "frames", MOST_FRAMES)
        check_limit(subject, saved * joints, "joint frames", MOST_JOINT_FRAMES)
        check_limit(subject, saved / rate, "seconds", LONGEST_DURATION)
        check_memory(subject, saved * joints * _BYTES_TO_SAVE + more_bytes)

    def timed(self, motion: Frames, extension: str) -> Frames:
        """A loop cannot hold its last pose, so in glTF it is retimed to end on one of the engines' frames."""
        if extension in (*GLTF, VRMA) and (self.rate or 0) % ENGINE_RATE == 0:
            motion = motion.retimed_for(ENGINE_RATE)
        return motion if self.rate is None else motion.retimed_for(self.rate)

    def prepare(self, motion: Frames, extension: str) -> Frames:
        if self.root == "in-place":
            motion = root_motion.in_place(motion)
        motion = self.timed(motion, extension)
        # The robot's rows are interpolated in its hinges' angles instead.
        return motion if self.rate is None or extension == ".csv" else motion.resampled(self.rate)
