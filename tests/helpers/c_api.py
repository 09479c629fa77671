"""The C API through ctypes, much as another language would bind it."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_double, c_float, c_int32, c_int64, c_uint32, c_uint64, c_void_p

import numpy as np

INVALID_ARGUMENT, BAD_FILE, UNKNOWN_PROMPT, GPU_FAILURE = 1, 2, 3, 6
_RESULTS = {
    "last_error": c_char_p,
    "version": c_char_p,
    "crowd_size": c_int32,
    "crowd_time": c_double,
    "crowd_windows": c_int64,
    "model_action_count": c_int32,
    "snapshot_bytes": c_void_p,
    "snapshot_size": c_int64,
    "snapshot_destroy": None,
    "recording_frames": c_int64,
    "recording_start": c_double,
    **dict.fromkeys(
        ["model_destroy", "rig_destroy", "crowd_destroy", "recording_destroy", "terrain_destroy"]
    ),
}


class StatusError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def _struct(**types):
    class Sized(ctypes.Structure):
        _fields_ = (("size", c_uint32), *types.items())

        def __init__(self, **values):
            super().__init__(**{"size": ctypes.sizeof(self)} | values)

    return Sized


File = _struct(name=c_char_p, bytes=c_char_p, length=c_int64)
ModelOptions = _struct(
    threads=c_int32,
    precision=c_char_p,
    prompt_banks=POINTER(c_char_p),
    prompt_bank_count=c_int64,
    backend=c_char_p,
    axes=c_char_p,
    units_per_metre=c_double,
    bank_files=POINTER(File),
    bank_file_count=c_int64,
)
ModelInfo = _struct(
    fps=c_int32,
    joints=c_int32,
    embedding_size=c_int32,
    joint_names=POINTER(c_char_p),
    parents=POINTER(c_int32),
    offsets=POINTER(c_float),
    contact_joints=POINTER(c_int32),
    prompts=POINTER(c_char_p),
    prompt_count=c_int64,
)
Action = _struct(
    kind=c_int32,
    name=c_char_p,
    wordings=POINTER(c_char_p),
    wording_count=c_int32,
    while_moving=c_int32,
    seconds=c_double,
    speed=c_double,
)
RigDescription = _struct(
    joints=c_int32,
    names=POINTER(c_char_p),
    parents=POINTER(c_int32),
    **dict.fromkeys(["translations", "rotations", "scales"], POINTER(c_float)),
    roles=POINTER(c_char_p),
    no_fingers=c_int32,
    **dict.fromkeys(["left_sole", "right_sole"], POINTER(c_float)),
    **dict.fromkeys(["left_sole_points", "right_sole_points"], c_int32),
)
RigInfo = _struct(joints=c_int32, hips=c_int32, stride=c_float, driven=POINTER(ctypes.c_uint8))
Detail = _struct(
    steps=c_int32, replan_seconds=c_double, pose_rate=c_double, no_cleanup=c_int32, paused=c_int32
)
MemberInfo = _struct(row=c_int32, joints=c_int32, ready=c_int32, playing=c_char_p, ground=c_double * 3)
BUFFERS = {
    "root": (np.float64, 3),
    "rotations": (np.float32, "J", 4),
    "world_rotations": (np.float32, "J", 4),
    "positions": (np.float32, "J", 3),
    "contacts": (np.uint8, 4),
    "heading": (np.float32,),
    "root_delta": (np.float32, 3),
    "heading_delta": (np.float32,),
    "hands": (np.float32, 2, 3),
    "translations": (np.float32, "J", 3),
}
Poses = _struct(joints=c_int32, rows=c_int64, **dict.fromkeys(BUFFERS, c_void_p), of_model=c_int32)
CrowdOptions = _struct(
    blocking=c_int32,
    steps=c_int32,
    history_frames=c_int32,
    guidance=POINTER(c_float),
    blend_seconds=POINTER(c_double),
)
Character = _struct(
    embedding_size=c_int32,
    embedding=POINTER(c_float),
    prompt=c_char_p,
    seed=c_uint64,
    position=c_double * 2,
    heading=c_double,
    start=POINTER(Poses),
    no_cleanup=c_int32,
    no_route=c_int32,
    terrain=c_void_p,
    height=POINTER(c_double),
    acceleration=c_double,
    braking=c_double,
    turn_rate=c_double,
    scale=c_double,
    rig=c_void_p,
)
HeightField = _struct(
    rows=c_int32,
    columns=c_int32,
    heights=POINTER(c_float),
    spacing=c_double,
    origin=c_double * 2,
    **dict.fromkeys(["clearance", "max_shift", "max_tilt", "max_step", "lean"], POINTER(c_float)),
    model=c_void_p,
)
Event = _struct(kind=c_int32, time=c_double, member=c_int64, action=c_char_p)
GazeOptions = _struct(**dict.fromkeys(["max_yaw", "max_pitch", "spine", "seconds"], POINTER(c_float)))


def doubles(*values):
    return (c_double * len(values))(*values)


def floats(*values):
    return (c_float * len(values))(*values)


def texts(*values):
    return (c_char_p * len(values))(*(value and value.encode() for value in values))


def files(contents):
    """An array of ardy_file, from bytes by name."""
    listed = [File(name=name.encode(), bytes=data, length=len(data)) for name, data in contents.items()]
    return (File * len(listed))(*listed)


def pose_buffers(rows, joints, names=BUFFERS):
    """An ardy_poses, whose `arrays` are the buffers."""
    poses = Poses(joints=joints, rows=rows)
    poses.arrays = {}
    for name in names:
        dtype, *shape = BUFFERS[name]
        poses.arrays[name] = np.zeros([rows, *(joints if size == "J" else size for size in shape)], dtype)
        setattr(poses, name, poses.arrays[name].ctypes.data)
    return poses


def _argument(value):
    if isinstance(value, ctypes.Structure):
        return byref(value)
    if isinstance(value, str):
        return value.encode()
    # In the 64-bit calling conventions a narrower integer takes the same slot.
    return {float: c_double, int: c_int64}.get(type(value), lambda same: same)(value)


class Library:
    """`library.advance(...)` calls ardy_advance, and raises StatusError unless it succeeds."""

    def __init__(self, path):
        self._library = ctypes.CDLL(str(path))

    def __getattr__(self, name):
        function = getattr(self._library, f"ardy_{name}")
        function.restype = _RESULTS.get(name, c_int32)

        def call(*arguments):
            result = function(*map(_argument, arguments))
            if name not in _RESULTS and result != 0:
                raise StatusError(result, self.last_error().decode())
            return result

        return call

    def make(self, name, *arguments):
        """The handle that a function gives through its last argument."""
        handle = c_void_p()
        getattr(self, name)(*arguments, byref(handle))
        return handle

    def load(self, folder, *banks, **options):
        paths = (c_char_p * len(banks))(*(str(bank).encode() for bank in banks))
        options = ModelOptions(prompt_banks=paths, prompt_bank_count=len(banks), **options)
        return self.make("model_load", str(folder), options)

    def describe(self, model):
        self.model_describe(model, info := ModelInfo())
        return info

    def member(self, crowd, member=0):
        self.member_describe(crowd, member, info := MemberInfo())
        return info

    def snapshot(self, crowd, member=0):
        snapshot = self.make("snapshot_create", crowd, member)
        saved = ctypes.string_at(self.snapshot_bytes(snapshot), self.snapshot_size(snapshot))
        self.snapshot_destroy(snapshot)
        return saved

    def embedding(self, model, text):
        values = (c_float * self.describe(model).embedding_size)()
        self.model_find_embedding(model, text, values, len(values))
        return np.array(values)
