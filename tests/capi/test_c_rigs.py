"""A caller's own character, in an engine's axes, moves as the same character does in Python."""

from contextlib import ExitStack
from ctypes import byref, c_double, c_int64, pointer

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ardy_rt
import c_api
from ardy_rt import JointTarget, Keyframe, Trajectory, Waypoint
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.rigs.retargeting import joints_of as body_of
from c_api import Character, CrowdOptions, doubles, floats, pose_buffers
from c_checks import JOINTS
from c_rigs import GODOT, UNITY, UNREAL, Z_UP_INCHES, assert_same_rotations, description, joints_of, posed
from sample_rigs import character, read_glb, write_document

HERO = character("unreal", a_pose=True, twists="beside", scale=0.01)
BLOCKING = CrowdOptions(blocking=1)


class Scene:
    """A model in an engine's axes, with a rig unless `document` is None. It frees all that it makes."""

    def __init__(self, c, stack, folder, engine, document, shuffle=True):
        self.c, self.stack, self.engine = c, stack, engine
        units = engine.units if engine is Z_UP_INCHES else 0
        self.model = c.load(DEFAULT_MODEL, threads=1, axes=engine.name, units_per_metre=units)
        stack.callback(c.model_destroy, self.model)
        self.rig = self.python_rig = None
        self.names = [name.decode() for name in c.describe(self.model).joint_names[:JOINTS]]
        if document:
            self.joints = joints_of(document, engine, shuffle)
            self.rig, self.names = (
                self.make("rig", "rig_create", self.model, description(**self.joints)),
                self.joints["names"],
            )
            self.python_rig = ardy_rt.Rig.load(write_document(folder / "hero.glb", document))

    def make(self, kind, function, *arguments):
        handle = self.c.make(function, *arguments)
        self.stack.callback(getattr(self.c, f"{kind}_destroy"), handle)
        return handle

    def stream(self, **fields):
        return self.make(
            "crowd",
            "stream_create",
            self.model,
            Character(prompt=b"walk", seed=3, rig=self.rig, **fields),
            BLOCKING,
        )

    def rows(self, skeleton):
        return [self.names.index(name) for name in skeleton.names]

    def assert_follows(self, stream, python, seconds, tolerance=1e-3):
        engine, poses = self.engine, pose_buffers(1, len(self.names))
        self.c.advance(stream, seconds)
        self.c.read_poses(stream, poses)
        expected, got = python.advance(seconds), {name: array[0] for name, array in poses.arrays.items()}
        rows, near = self.rows(expected.skeleton), {"rtol": 0, "atol": tolerance * engine.units}
        np.testing.assert_allclose(got["positions"][rows], engine.point(expected.positions), **near)
        np.testing.assert_allclose(got["root"], engine.point(expected.positions[0]), **near)
        np.testing.assert_allclose(got["root_delta"], engine.point(expected.root_delta), **near)
        turns = [got["world_rotations"][rows[0]], *got["rotations"][rows[1:]]]
        assert_same_rotations(np.array(turns), engine.rotation(expected.rotations), 5 * tolerance)
        for name in ("heading", "heading_delta"):
            assert got[name] == pytest.approx(engine.heading(getattr(expected, name)), abs=5 * tolerance)
        return poses


@pytest.fixture
def scene(c, tmp_path):
    with ExitStack() as stack:
        yield lambda *arguments, **options: Scene(c, stack, tmp_path, *arguments, **options)


@pytest.mark.parametrize(
    ("engine", "document"),
    [(GODOT, HERO), (UNITY, HERO), (UNREAL, HERO), (UNREAL, None), (Z_UP_INCHES, None)],
)
def test_every_place_that_is_given_or_read_is_in_the_engines_world(c, model, scene, engine, document):
    own, heights = scene(engine, document), np.array([[0, 0.5, 0.3], [0.9, 0.6, 1.2]])

    def point(*place):
        return doubles(*engine.point(place))

    def ground(*place):
        return doubles(*engine.ground(*place))

    def heading(angle):
        return doubles(engine.heading(angle))

    # The same samples, sorted into the engine's rows and columns.
    samples = sorted((*engine.ground(8 * x - 4, 8 * z - 2)[::-1], heights[z, x]) for z, x in np.ndindex(2, 3))
    rows, values = len({sample[0] for sample in samples}), [engine.units * sample[2] for sample in samples]
    field = c_api.HeightField(
        rows=rows,
        columns=6 // rows,
        heights=floats(*values),
        spacing=8 * engine.units,
        origin=samples[0][1::-1],
        clearance=floats(0.06 * engine.units),
        model=own.model,
    )
    terrain, hill = (
        own.make("terrain", "terrain_create", field),
        ardy_rt.Terrain(heights, 8, (-4, -2), clearance=0.06),
    )
    c.terrain_height(terrain, ground(1, 2), height := doubles(0))
    assert height[0] == pytest.approx(engine.units * hill.height_at(1, 2))

    start = {"position": ground(1, 2), "heading": engine.heading(0.5), "acceleration": 3 * engine.units}
    stream, hand = own.stream(terrain=terrain, scale=0.8, **start), model.skeleton.index("LeftHand")
    turn = (0.36, 0.48, 0, 0.8)
    commands = [
        ("steer", [0, ground(1, 0.5), heading(0.3)], "steer", [(1, 0.5), 0.3]),
        ("look_at", [0, point(3, 2, 4), None], "look_at", [(3, 2, 4)]),
        ("teleport", [0, ground(3, 1), heading(2)], "teleport", [(3, 1), 2]),
        ("steer_all", [ground(0.5, -1), heading(1), 1], "steer", [(0.5, -1), 1]),
        ("correct_root", [0, ground(0.1, 0.2)], "correct_root", [(0.1, 0.2)]),
        ("teleport_3d", [0, point(2, 1.5, 1), heading(-1)], "teleport", [(2, 1.5, 1), -1]),
        ("correct_root_3d", [0, point(0.1, -0.2, 0.3)], "correct_root", [(0.1, -0.2, 0.3)]),
        ("add_waypoint", [0, 4.0, ground(3, 1), heading(1)], "add", [Waypoint(4, (3, 1), 1)]),
        (
            "add_trajectory_3d",
            [0, 1, doubles(4.5), point(3.5, 1.4, 1.2), None],
            "add",
            [Trajectory([4.5], [(3.5, 1.4, 1.2)])],
        ),
        (
            "add_joint_target",
            [0, 5.0, hand, point(4, 2.6, 1.2), floats(*engine.rotation(turn))],
            "add",
            [JointTarget(5, "LeftHand", (4, 2.6, 1.2), turn)],
        ),
        ("play", [0, "punch"], "play", ["punch"]),
    ]
    options = {"position": (1, 2), "heading": 0.5, "acceleration": 3, "terrain": hill, "scale": 0.8}
    with model.stream("walk", seed=3, realtime=False, rig=own.python_rig, **options) as python:
        for function, arguments, method, python_arguments in commands:
            getattr(c, function)(stream, *arguments)
            getattr(python, method)(*python_arguments)
            arrays = own.assert_follows(stream, python, 0.5).arrays
            if function == "steer":
                c.teleport_3d(stream, 0, place := c.member(stream).ground, None)
                np.testing.assert_allclose(c.member(stream).ground, place, 1e-6)
                x, _, z = engine.matrix.T @ arrays["root"][0] / engine.units
                np.testing.assert_allclose(
                    place, engine.point((x, hill.height_at(x, z), z)), 0, 0.02 * engine.units
                )
        assert c.member(stream).playing.decode() == python.playing == "punch_right"
    c.steer(stream, 0, ground(0, 20), None)
    c.excess_speed(stream, 0, byref(excess := c_double()))
    assert 13 < excess.value / engine.units < 16

    info = c.describe(own.model)
    np.testing.assert_allclose(info.offsets[: 3 * JOINTS], engine.point(model.skeleton.offsets).ravel(), 1e-6)
    joints = own.joints if document else {"parents": info.parents[:JOINTS], "scales": np.ones((JOINTS, 3))}
    places = 0.8 * posed(joints, arrays["translations"][0], arrays["rotations"][0])
    np.testing.assert_allclose(places, arrays["positions"][0], 0, 1e-4 * engine.units)


@pytest.mark.parametrize("name", ["kenney.glb", "rigify_names.glb"])
def test_a_skinned_character_with_its_soles_moves_as_in_python(c, model, scene, shared_data, name):
    own, rig = scene(UNREAL, None), ardy_rt.Rig.load(path := shared_data / "rigs" / name)
    joints, skeleton = joints_of(read_glb(path)[0], UNREAL), rig.skeleton
    for side, leg in zip(("left", "right"), body_of(skeleton).legs, strict=True):
        points = np.array(skeleton.soles[skeleton.names[leg.ankle]])
        points[:, :3] = UNREAL.point(
            Rotation.from_quat(skeleton.rest_pose()[1][leg.ankle]).apply(points[:, :3])
        )
        joints[f"{side}_sole"] = points
    own.rig, own.names = own.make("rig", "rig_create", own.model, description(**joints)), joints["names"]
    with model.stream("walk", seed=3, realtime=False, rig=rig) as python:
        stream = own.stream()
        for _ in range(20):
            own.assert_follows(stream, python, 0.1)


def test_a_rig_says_which_joints_it_drives_and_takes_roles_for_strange_names(c, scene):
    own, strange = (
        scene(UNITY, HERO),
        joints_of(character("opaque", a_pose=True, twists="beside", scale=0.01), UNITY, True),
    )
    c.rig_describe(own.rig, info := c_api.RigInfo())
    still = {name for name, driven in zip(own.names, info.driven, strict=False) if not driven}
    assert (info.joints, own.names[info.hips], round(info.stride, 1)) == (len(own.names), "pelvis", 1.3)
    assert {"Armature", "twist_01_thigh_l"} < still and not still & {"twist_01_lowerarm_l", "head", "ball_r"}
    parts = {
        "clavicle": "Shoulder",
        "upperarm": "Arm",
        "lowerarm": "ForeArm",
        "hand": "Hand",
        "thigh": "UpLeg",
        "calf": "Leg",
        "foot": "Foot",
        "ball": "ToeBase",
    }
    known = {
        f"{name}_{side[0].lower()}": side + part for name, part in parts.items() for side in ("Left", "Right")
    } | {"head": "Head"}
    roles = {name: known.get(plain) for name, plain in zip(strange["names"], own.names, strict=True)}
    streams = [own.stream()]
    own.rig = own.make("rig", "rig_create", own.model, description(**strange, roles=roles))
    streams.append(own.stream())
    poses = [pose_buffers(1, info.joints, ["positions"]) for _ in streams]
    for stream, pose in zip(streams, poses, strict=True):
        c.advance(stream, 1.0)
        c.read_poses(stream, pose)
    np.testing.assert_allclose(*(pose.arrays["positions"] for pose in poses), atol=1e-5)


@pytest.mark.parametrize("of_model", [0, 1])
def test_keyframes_and_starts_may_be_on_either_skeleton(c, model, scene, of_model):
    own = scene(UNREAL, HERO)
    motion = model.generate(
        "crouch", 1.5, seed=0, position=(1, 0.5), heading=1, rig=None if of_model else own.python_rig
    )
    given = pose_buffers(
        len(motion), JOINTS if of_model else len(own.names), ["root", "rotations", "contacts"]
    )
    given.of_model, arrays = of_model, given.arrays
    arrays["root"][:], arrays["contacts"][:] = UNREAL.point(motion.root_positions), motion.contacts
    arrays["rotations"][..., 3] = 1
    arrays["rotations"][:, slice(None) if of_model else own.rows(motion.skeleton)] = UNREAL.rotation(
        motion.rotations
    )
    stream = own.stream(start=pointer(given))
    with model.stream("walk", seed=3, realtime=False, rig=own.python_rig, start=motion) as python:
        own.assert_follows(stream, python, 0.5, 5e-3)
        for array in arrays.values():
            array[0] = array[-1]
        c.add_keyframe(stream, 0, 2.0, given, doubles(*UNREAL.ground(2, 2)), doubles(UNREAL.heading(0.4)))
        python.add(Keyframe(2, motion.pose_at(motion.duration), (2, 2), 0.4))
        own.assert_follows(stream, python, 1.5, 5e-3)


def test_a_rigged_member_is_recorded_looped_and_resumed_as_in_python(c, model, scene):
    own = scene(UNITY, HERO, shuffle=False)
    stream = own.stream()
    with model.stream("walk", seed=3, realtime=False, rig=own.python_rig) as python:
        c.start_recording(stream, 0)
        python.start_recording()
        own.assert_follows(stream, python, 3.0)
        whole, motion, saved = (
            own.make("recording", "stop_recording", stream, 0),
            python.stop_recording(),
            python.snapshot(),
        )
    for recording, expected in (
        (whole, motion),
        (own.make("recording", "recording_loop", whole, 1.0), motion.loop(1)),
    ):
        c.recording_read(
            recording, frames := pose_buffers(c.recording_frames(recording), len(own.names), ["positions"])
        )
        np.testing.assert_allclose(
            frames.arrays["positions"][:, own.rows(motion.skeleton)],
            UNITY.point(expected.positions),
            atol=2e-3,
        )
    with model.stream(resume=c.snapshot(stream), realtime=False, rig=own.python_rig) as python:
        own.assert_follows(
            own.make("crowd", "stream_resume_rigged", own.model, saved, len(saved), None, own.rig, 1),
            python,
            1.0,
        )
    with pytest.raises(c_api.StatusError, match="taken on a rig"):
        c.make("stream_resume", own.model, saved, len(saved), None, 1)


def test_members_on_different_rigs_share_buffers_and_outlive_their_rig(c, c_model, scene):
    own, member = scene(GODOT, HERO), c_int64()
    rig = c.make("rig_create", own.model, description(**own.joints))
    crowd, alone = own.make("crowd", "crowd_create", own.model, 3, BLOCKING), own.stream()
    c.crowd_add(crowd, (Character * 2)(Character(), Character(prompt=b"walk", seed=3, rig=rig)), 2, None)
    c.rig_destroy(rig)
    saved = c.snapshot(alone)
    c.crowd_resume_rigged(crowd, saved, len(saved), None, own.rig, byref(member))
    with pytest.raises(c_api.StatusError, match=f"for 22 joints, but the rig has {len(own.names)}"):
        c.read_poses(crowd, narrow := pose_buffers(3, JOINTS))
    assert not narrow.arrays["positions"].any()
    for each, poses in (
        (crowd, wide := pose_buffers(3, len(own.names))),
        (alone, one := pose_buffers(1, len(own.names))),
    ):
        c.advance(each, 1.0)
        c.read_poses(each, poses)
    np.testing.assert_array_equal(wide.arrays["positions"][1:], one.arrays["positions"][[0, 0]])
    assert wide.arrays["positions"][0].any(axis=1).tolist() == [
        joint < JOINTS for joint in range(len(own.names))
    ]
    assert [(info.row, info.joints) for info in (c.member(crowd, 0), c.member(crowd, member.value))] == [
        (0, JOINTS),
        (2, len(own.names)),
    ]
    with pytest.raises(c_api.StatusError, match="another model"):
        c.make("stream_create", c_model, Character(rig=own.rig), None)


def test_a_bad_rig_is_named(c, c_model):
    good = joints_of(HERO)
    thigh = good["names"].index("thigh_l")

    def changed(key, value):
        values = good[key].copy()
        values[thigh] = value
        return description(**good | {key: values})

    for given, cause in [
        (changed("parents", 999), "'thigh_l' has parent 999"),
        (changed("parents", thigh), "circle"),
        (changed("names", None), r"'names\[i\]' must not be NULL"),
        (changed("translations", np.nan), "'thigh_l' has an offset that is not finite"),
        (changed("rotations", 0), "'thigh_l' is not a unit quaternion"),
        (changed("scales", (1, 1.1, 1)), "'thigh_l' has an uneven or mirrored scale"),
        (changed("scales", (-1, 1, 1)), "'thigh_l' has a mirrored scale"),
        (description(**good, roles={"head": "Tail"}), "'Tail' is not one of"),
        (description(["a", "b"], [-1, 0], translations=np.eye(3)[:2]), "LeftArm.*'roles'"),
        (description(**good, left_sole=[(0, 0, 0, 2, 0)]), "'left_sole' needs .* shares from 0 to 1"),
        (description(good["names"], good["parents"]), "'translations' must not be NULL"),
        (c_api.RigDescription(joints=4097), "from 1 to 4096 joints"),
    ]:
        with pytest.raises(c_api.StatusError, match=cause) as raised:
            c.make("rig_create", c_model, given)
        assert raised.value.status == c_api.INVALID_ARGUMENT


def test_a_terrain_in_other_axes_is_refused(scene):
    own = scene(UNITY, None)
    terrain = own.make(
        "terrain", "terrain_create", c_api.HeightField(rows=1, columns=1, heights=floats(0), spacing=1)
    )
    with pytest.raises(c_api.StatusError, match="set the 'model'"):
        own.stream(terrain=terrain)
