"""Seeded round trips, and seeded damage from which only ArdyError may come out."""

import io
import json
import random
import re
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from ardy_rt import ArdyError, Motion, Rig, Skeleton
from ardy_rt.rigs.mapping import load_mapping
from sample_motions import flailing
from sample_rigs import CHARACTERS, character, play_glb, write_document

pytestmark = pytest.mark.filterwarnings("ignore:.*slides by", "ignore::RuntimeWarning")

AWKWARD_NAMES = [
    'a"b',
    "<b>&amp;",
    "骨",
    "=1+1",
    "%s",
    "a\\b",
    "../x",
    "$(x)",
    "'",
    "MOTION",
    "End",
    "#",
    "😀",
]
WORDS = [
    "0",
    "-1",
    "1e11",
    "1e-30",
    "1e999",
    "nan",
    "9" * 5000,
    "{",
    "}",
    "JOINT",
    "LeftFoot",
    "Hips",
    "\0",
    "²",
    "",
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    7,
    2**70,
    1e300,
    1e-300,
    "",
    "\ud800",
    "data:",
    "\0",
    "Head",
    [],
    {},
    [[]],
    [{}],
]
VALUES += [[0, 0, 0], [1e9] * 3, [1e-9] * 3, [0, 0, 1, 0], [0] * 16, [1, 1], [3], {"uri": 1}]
ARRAYS = [np.array(value) for value in (0, -1.5, np.nan, "x", b"x", [], [[1]], 1j, 1e300, 1e-300, True)]


@pytest.mark.parametrize("seed", range(12))
def test_any_tree_with_any_names_comes_back(tmp_path, seed):
    draw = np.random.default_rng(seed)
    count, frames = draw.integers(1, len(AWKWARD_NAMES) + 1), draw.integers(1, 12)
    names = draw.permutation(AWKWARD_NAMES)[:count].tolist()
    parents = [-1, *(draw.integers(joint) for joint in range(1, count))]
    rotations = draw.normal(size=(frames + 1, count, 4))
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    skeleton = Skeleton(names, parents, draw.uniform(-0.5, 0.5, (count, 3)), rest_rotations=rotations[0])
    fps, root = draw.choice([12.5, 30, 120]), draw.uniform(-9, 9, (frames, 3))
    motion = Motion(skeleton, fps, root, rotations[1:], np.zeros((frames, 4)), text=names[0])
    axes, units = draw.choice(["y", "z"]), draw.choice(["m", "cm", "in"])

    motion.save(tmp_path / "a.glb")
    found = [np.stack([play_glb(tmp_path / "a.glb")[name][:frames] for name in names], axis=1)]
    for name, given in [("a.npz", {}), ("a.bvh", {"up": axes, "units": units})]:
        motion.save(tmp_path / name, axes=f"{axes}-up", units=units)
        loaded = Motion.load(tmp_path / name, **given)
        assert loaded.fps == pytest.approx(fps)
        found.append(loaded.positions[:, [loaded.skeleton.index(name) for name in names]])
    np.testing.assert_allclose(found, [motion.positions] * 3, atol=1e-4)


def test_a_name_cannot_add_lines_to_a_bvh(tmp_path):
    skeleton = Skeleton(["a\n}\nJOINT b\r{", "\u2028\x85"], [-1, 0], [(0, 0, 0), (0, 1, 0)])
    flailing(skeleton).save(tmp_path / "a.bvh")
    assert Motion.load(tmp_path / "a.bvh").skeleton.names == ["a___JOINT_b__", "__"]


def damage_bytes(data, draw):
    data = bytearray(data)
    for _ in range(draw.randint(1, 3)):
        place = draw.randrange(min(len(data), draw.choice([32, 200, len(data)])) or 1)
        data[place : place + draw.choice([0, 1, 1, 1, 4, 99999])] = draw.randbytes(
            draw.choice([0, 1, 1, 1, 4])
        )
    return bytes(data)


def damage_words(data, draw):
    words = re.split(r"(\s+)", data.decode())
    for _ in range(draw.randint(1, 3)):
        words[2 * draw.randrange(len(words) // 2)] = draw.choice(draw.choice([WORDS, words[::2]]))
    return "".join(words).encode()


def damage_json(document, draw):
    document = json.loads(json.dumps(document))
    for _ in range(draw.randint(1, 2)):
        holder = document
        while True:
            key = draw.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or draw.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = json.loads(json.dumps(draw.choice(VALUES)))
    return document


def damage_archive(data, draw):
    """Inside a member, where the checksum would otherwise catch it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name, replacement, result = draw.choice(list(members)), io.BytesIO(), io.BytesIO()
    np.save(replacement, draw.choice(ARRAYS))
    members[name] = draw.choice([replacement.getvalue(), damage_bytes(members[name], draw)])
    with zipfile.ZipFile(result, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return result.getvalue()


def use_motion(path, rig):
    Motion.load(path).retarget(rig)


def use_rig(path, motion):
    motion.retarget(Rig.load(path)).save(
        path.with_stem("out"), root="hips" if path.suffix == ".bvh" else "bone"
    )


@pytest.mark.parametrize("rounds", [60, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["bvh", "npz", "glb", "gltf", "json"])
def test_damage_gives_an_ardy_error_or_a_result(tmp_path, kind, rounds):
    motion, path = flailing(frames=3), tmp_path / f"damaged.{kind}"
    rig = Rig.load(write_document(tmp_path / "rig.glb", character()))
    if kind in ("bvh", "npz", "glb"):
        (motion if kind == "bvh" else motion.retarget(rig)).save(
            path, **({"units": "cm"} if kind == "npz" else {})
        )
        clean = path.read_bytes()
    extras = {"buffers": [{"uri": "data:;base64,AAAA", "byteLength": 3}], "images": [{"uri": "rig.glb"}]}
    documents = [character(**options) | extras for options in CHARACTERS.values()]
    documents.append(character("rigify", loose=("collar", "arm", "thigh")))
    mapping = {"Head": "Head", "LeftArm": "LeftArm"}
    outcomes = {
        "bvh": ([damage_bytes, damage_words], [lambda: use_motion(path, rig), lambda: use_rig(path, motion)]),
        "npz": ([damage_bytes, damage_archive], [lambda: use_motion(path, rig)]),
        "glb": ([damage_bytes], [lambda: use_rig(path, motion), lambda: use_motion(path, rig)]),
        "gltf": (
            [lambda _, draw: json.dumps(damage_json(draw.choice(documents), draw)).encode()],
            [lambda: use_rig(path, motion)],
        ),
        "json": (
            [damage_bytes, lambda _, draw: json.dumps(damage_json(mapping, draw)).encode()],
            [lambda: load_mapping(path)],
        ),
    }
    if kind in ("gltf", "json"):
        clean = json.dumps(mapping).encode()
    damages, uses = outcomes[kind]
    survivors = 0
    for seed in range(rounds):
        draw = random.Random(seed)
        path.write_bytes(draw.choice(damages)(clean, draw))
        with suppress(ArdyError):
            draw.choice(uses)()
            survivors += 1
    assert 0 < survivors < rounds
