"""Made-up characters in the styles of common tools, and measures of how well a motion was carried over."""

import json
import struct
from collections import namedtuple

import numpy as np
from scipy.spatial.transform import Rotation

from ardy_rt.rigs.retargeting import joints_of

# Each part's parent, and the left one's offset in a T-pose. The thighs are long and the hips wide.
BODY = {
    "hips": (None, (0, 1.26, 0)),
    "spine": ("hips", (0, 0.08, 0)),
    "spine1": ("spine", (0, 0.08, 0.01)),
    "spine2": ("spine1", (0, 0.08, 0)),
    "spine3": ("spine2", (0, 0.08, 0)),
    "chest": ("spine3", (0, 0.08, -0.01)),
    "neck": ("chest", (0, 0.15, 0)),
    "neck1": ("neck", (0, 0.05, 0)),
    "head": ("neck1", (0, 0.05, 0.01)),
    "collar": ("chest", (0.03, 0.1, 0)),
    "arm": ("collar", (0.17, 0, 0)),
    "forearm": ("arm", (0.33, 0, 0)),
    "hand": ("forearm", (0.3, 0, 0)),
    "finger": ("hand", (0.1, 0, 0.02)),
    "thigh": ("hips", (0.13, -0.06, 0)),
    "shin": ("thigh", (0, -0.57, 0)),
    "foot": ("shin", (0, -0.52, 0)),
    "toe": ("foot", (0, -0.08, 0.17)),
}
NAMES = {
    "mixamo": "Hips Spine Spine1 Spine2 Spine3 Spine4 Neck Neck1 Head {Side}Shoulder {Side}Arm {Side}ForeArm"
    " {Side}Hand {Side}HandIndex1 {Side}UpLeg {Side}Leg {Side}Foot {Side}ToeBase",
    "unreal": "pelvis spine_01 spine_02 spine_03 spine_04 spine_05 neck_01 neck_02 head clavicle_{s} upperarm_{s}"
    " lowerarm_{s} hand_{s} index_01_{s} thigh_{s} calf_{s} foot_{s} ball_{s}",
    "rigify": "spine spine.001 spine.002 spine.003 spine.004 spine.005 spine.006 spine.007 spine.008 shoulder.{S}"
    " upper_arm.{S} forearm.{S} hand.{S} f_index.01.{S} thigh.{S} shin.{S} foot.{S} toe.{S}",
    "vroid": "C_Hips C_Spine C_Spine1 C_Spine2 C_Chest C_UpperChest C_Neck C_Neck1 C_Head {S}_Shoulder {S}_UpperArm"
    " {S}_LowerArm {S}_Hand {S}_Index1 {S}_UpperLeg {S}_LowerLeg {S}_Foot {S}_ToeBase",
    "opaque": " ".join(f"骨{index}<{{S}}>" if index > 8 else f'骨"{index}"' for index in range(len(BODY))),
}
PREFIXES = {"mixamo": "mixamorig:", "rigify": "DEF-", "vroid": "J_Bip_"}
VRM_BONES = {
    "arm": "UpperArm",
    "forearm": "LowerArm",
    "hand": "Hand",
    "thigh": "UpperLeg",
    "shin": "LowerLeg",
}
VRM_BONES |= {"foot": "Foot", "toe": "Toes", "collar": "Shoulder"}
# Turns from the T-pose on the left side, in degrees about X, Y and Z. They leave the feet flat.
A_POSE = {"arm": (0, 0, -50), "forearm": (0, -35, 0), "thigh": (0, 0, 6), "foot": (0, 0, -6)}

Bone = namedtuple("Bone", "name parent position rotation")


def _bones(style, pose, twists):
    """By (part, side), in world space."""
    bones = {}
    for (part, (parent, offset)), pattern in zip(BODY.items(), NAMES[style].split(), strict=True):
        for side, sign in [("Left", 1), ("Right", -1)] if "{" in pattern else [("", 1)]:
            name = PREFIXES.get(style, "") + pattern.format(Side=side, S=side[:1], s=side[:1].lower())
            above = (parent, side) if (parent, side) in bones else (parent, "")
            start = bones.get(above, Bone("", None, np.zeros(3), Rotation.identity()))
            step = start.rotation.apply(np.multiply(offset, (sign, 1, 1)))
            if twists and part in ("forearm", "hand", "shin", "foot"):
                twist_name = f"{start.name}.001" if twists == "in line" else f"twist_01_{start.name}"
                bones[f"{parent} twist", side] = Bone(
                    twist_name, above, start.position + step / 2, start.rotation
                )
                above = (f"{parent} twist", side) if twists == "in line" else above
            turn = Rotation.from_euler(
                "xyz", np.multiply(pose.get(part, (0, 0, 0)), (1, sign, sign)), degrees=True
            )
            bones[part, side] = Bone(
                name, above if parent else None, start.position + step, start.rotation * turn
            )
    sunk = bones["toe", "Left"].position[1] - 0.03
    return {key: bone._replace(position=bone.position - (0, sunk, 0)) for key, bone in bones.items()}


def character(style="mixamo", *, a_pose=False, twists=None, scale=1.0, matrices=False, vrm=None, loose=()):
    """A glTF document whose bones are rolled at random, under a turned armature of that `scale`.

    The parts in `loose` hang from the armature itself.
    """
    random = np.random.default_rng(1)
    bones = _bones(style, A_POSE if a_pose else {}, twists)
    facing = Rotation.from_euler("y", 180 if vrm == 0 else 0, degrees=True)
    index = {key: place for place, key in enumerate(bones, 1)} | {None: 0}
    frames = {None: (np.array([0.0, 0.0, 0.0]), Rotation.from_euler("x", 90, degrees=True))}
    nodes = [{"name": "Armature", "rotation": frames[None][1].as_quat().tolist(), "scale": [scale] * 3}]
    for key, bone in bones.items():
        frames[key] = facing.apply(bone.position), Rotation.from_quat(random.normal(size=4))
        parent = None if key[0] in loose else bone.parent
        origin, axes = frames[parent]
        place, turn = axes.inv().apply(frames[key][0] - origin) / scale, axes.inv() * frames[key][1]
        matrix = np.block([[turn.as_matrix(), place[:, None]], [np.zeros(3), 1]])
        parts = {"translation": place.tolist(), "rotation": turn.as_quat().tolist()}
        nodes.append({"name": bone.name} | ({"matrix": matrix.T.ravel().tolist()} if matrices else parts))
        nodes[index[parent]].setdefault("children", []).append(index[key])
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "skins": [{"joints": list(range(1, len(nodes)))}],
        "materials": [{"name": "skin", "extensions": {"STUDIO_sheen": {"amount": 0.25}}}],
        "extensionsUsed": ["STUDIO_sheen"],
    }
    human = {side.lower() + VRM_BONES[part]: index[part, side] for part, side in bones if part in VRM_BONES}
    human |= {part: index[part, ""] for part in ("hips", "spine", "chest", "neck", "head")}
    if vrm == 0:
        listed = [{"bone": bone, "node": node} for bone, node in human.items()]
        document["extensions"] = {"VRM": {"meta": {}, "humanoid": {"humanBones": listed}}}
    elif vrm == 1:
        meta = {"licenseUrl": "https://vrm.dev/licenses/1.0/"}
        keyed = {bone: {"node": node} for bone, node in human.items()}
        document["extensions"] = {
            "VRMC_vrm": {"specVersion": "1.0", "meta": meta, "humanoid": {"humanBones": keyed}}
        }
    document["extensionsUsed"] += document.get("extensions", {})
    return document


def lopsided_character():
    """Neither its names nor its shape give its joints away, since one upper arm is twice as long."""
    document = character("opaque")
    elbow = next(node for node in document["nodes"] if node["name"] == "骨11<L>")
    elbow["translation"] = [2 * value for value in elbow["translation"]]
    return document


CHARACTERS = {
    "mixamo.glb": {"scale": 0.01},
    "unreal.gltf": {"style": "unreal", "a_pose": True, "twists": "beside", "matrices": True},
    "rigify.glb": {"style": "rigify", "a_pose": True, "twists": "in line"},
    "vroid.glb": {"style": "vroid"},
    "old.vrm": {"style": "opaque", "vrm": 0},
    "new.vrm": {"style": "opaque", "vrm": 1},
}


def write_document(path, document):
    text = json.dumps(document).encode()
    if path.suffix != ".gltf":
        text += b" " * (-len(text) % 4)
        text = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text
    path.write_bytes(text)
    return path


def write_character(folder, name):
    return write_document(folder / name, character(**CHARACTERS[name]))


def read_glb(path):
    """The document and the binary chunk."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]), data[28 + length :]


def read_array(document, binary, index):
    accessor = document["accessors"][index]
    view = document["bufferViews"][accessor["bufferView"]]
    dtype = np.dtype({5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]])
    width = {"SCALAR": 1, "MAT4": 16}.get(accessor["type"]) or int(accessor["type"][-1])
    start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
    strides = view.get("byteStride", width * dtype.itemsize), dtype.itemsize
    return np.ndarray((accessor["count"], width), dtype, binary, start, strides)


def node_matrices(path):
    """World matrices [T, 4, 4] of each node in the last animation, by the glTF specification alone."""
    document, binary = read_glb(path)
    nodes, animation = document["nodes"], document["animations"][-1]
    for channel in animation["channels"]:
        values = read_array(document, binary, animation["samplers"][channel["sampler"]]["output"])
        assert "matrix" not in nodes[channel["target"]["node"]]
        nodes[channel["target"]["node"]][channel["target"]["path"]] = values.astype(float)
    return world_matrices(document, len(values))


def world_matrices(document, frames=1):
    nodes = document["nodes"]
    world, pending = {}, [(index, np.eye(4)) for index in document["scenes"][0]["nodes"]]
    for index, above in pending:
        node, local = nodes[index], np.tile(np.eye(4), (frames, 1, 1))
        turn = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1)))
        local[:, :3, :3] = turn.as_matrix() * node.get("scale", 1)
        local[:, :3, 3] = node.get("translation", 0)
        if "matrix" in node:
            local[:] = np.reshape(node["matrix"], (4, 4)).T
        world[index] = above @ local
        pending += [(child, world[index]) for child in node.get("children", [])]
    return world


def play_glb(path):
    """World positions [T, 3] of each named node."""
    nodes = read_glb(path)[0]["nodes"]
    return {nodes[index].get("name"): world[:, :3, 3] for index, world in node_matrices(path).items()}


def limb_errors(source, target):
    """Degrees [T, bones] between the two motions' thighs, shins, upper arms and forearms."""
    ours, theirs = (
        [bone for leg in joints.legs for bone in ((leg.hip, leg.knee), (leg.knee, leg.ankle))]
        + [bone for arm in joints.arms for bone in ((arm.shoulder, arm.elbow), (arm.elbow, arm.wrist))]
        for joints in (joints_of(source.skeleton), joints_of(target.skeleton))
    )
    bones = np.array([pair for pair in zip(ours, theirs, strict=True) if pair[0][1] and pair[1][1]])
    a, b = (
        np.diff(motion.positions[:, bones[:, which]], axis=2)[:, :, 0]
        for which, motion in enumerate((source, target))
    )
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def slide_ratio(source, target):
    """The slowest foot joint's mean ground speed, in leg lengths: the target's over the source's.

    Toes count if both skeletons have them. A millimetre a second is added to both, so that standing still gives 1.
    """
    legs = [joints_of(motion.skeleton).legs for motion in (source, target)]
    toes = all(leg.toe for pair in legs for leg in pair)
    speeds = []
    for motion, pair in zip((source, target), legs, strict=True):
        feet = motion.positions[:, [joint for leg in pair for joint in (leg.ankle, leg.toe)[: 1 + toes]]]
        bones = np.diff(motion.positions[0, [[leg.hip, leg.knee, leg.ankle] for leg in pair]], axis=1)
        slowest = np.linalg.norm(np.diff(feet[..., ::2], axis=0), axis=-1).min(axis=1).mean() * motion.fps
        speeds.append(slowest / (np.linalg.norm(bones, axis=-1).sum() / 2) + 1e-3)
    return speeds[1] / speeds[0]


def sole_heights(rig, frames):
    """The lowest vertex near the feet, for each of the hips' positions and the rotations that go with it."""
    skin, skeleton = rig.contents.skin(), rig.skeleton
    knees = [leg.knee for leg in joints_of(skeleton).legs]
    feet = skin.weights_of([joint for knee in knees for joint in skeleton.below(knee)]) > 0.5
    feet &= skin.at_rest()[:, 1] < 0.3 * skeleton.rest_pose()[0][knees[0], 1]
    return np.array([skin.vertices(root, rotations)[feet, 1].min() for root, rotations in frames])
