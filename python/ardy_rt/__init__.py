"""Real-time human motion from text prompts and kinematic constraints."""

from ardy_rt._core import LivePose, Poses
from ardy_rt.constraint_file import load_constraints
from ardy_rt.constraints import Constraint, JointTarget, Keyframe, Trajectory, Waypoint
from ardy_rt.errors import ArdyError, MissedConstraintWarning, UnfamiliarPromptWarning, UnknownPromptError
from ardy_rt.geometry.events import Event
from ardy_rt.geometry.frames import Pose
from ardy_rt.geometry.gaze import Gaze
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.geometry.terrain import Terrain
from ardy_rt.live.crowd import Crowd
from ardy_rt.live.detail import Detail
from ardy_rt.live.member import Member
from ardy_rt.live.stream import Stream
from ardy_rt.loading import load
from ardy_rt.model import Model
from ardy_rt.motion import Motion
from ardy_rt.rigs.rig import Rig
from ardy_rt.text.actions import Action

__all__ = [
    "Action",
    "ArdyError",
    "Constraint",
    "Crowd",
    "Detail",
    "Event",
    "Gaze",
    "JointTarget",
    "Keyframe",
    "LivePose",
    "Member",
    "MissedConstraintWarning",
    "Model",
    "Motion",
    "Pose",
    "Poses",
    "Rig",
    "Skeleton",
    "Stream",
    "Terrain",
    "Trajectory",
    "UnfamiliarPromptWarning",
    "UnknownPromptError",
    "Waypoint",
    "load",
    "load_constraints",
]
