import json
import shutil

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import ardy_rt
from ardy_rt import ArdyError, _core
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL, MANIFEST, PROMPTS, WEIGHTS, sha256


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "model")


def edit_manifest(folder, change):
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def edit_weights(folder, change):
    tensors = load_file(folder / WEIGHTS)
    change(tensors)
    save_file(tensors, folder / WEIGHTS)
    edit_manifest(folder, lambda manifest: manifest["sha256"].update({WEIGHTS: sha256(folder / WEIGHTS)}))


def load_in_python(folder):
    return ardy_rt.load(folder, backend="cpu")


def load_in_core(folder):
    return _core.load_model(folder, _core.NativeTarget("cpu", "fp32", 1))


def test_the_default_model_is_within_its_size_limit():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.rglob("*") if path.is_file()) < 20e6


@pytest.mark.parametrize("load", [load_in_python, load_in_core])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "not a model folder"),
        (lambda folder: (folder / MANIFEST).write_text("{"), "manifest.json is damaged"),
        (lambda folder: (folder / MANIFEST).write_text("[]"), "manifest.json is damaged"),
        (lambda folder: (folder / WEIGHTS).unlink(), "cannot read .*weights.safetensors"),
        (lambda folder: (folder / WEIGHTS).write_bytes(b""), "weights.safetensors is (damaged|truncated)"),
        (
            lambda folder: (folder / WEIGHTS).write_bytes((folder / WEIGHTS).read_bytes()[:-100]),
            "weights.safetensors is (damaged|truncated)",
        ),
        (lambda folder: edit_manifest(folder, lambda m: m.update(format_version=3)), "version 3.*upgrade"),
        (lambda folder: edit_manifest(folder, lambda m: m.update(family="other")), "unknown family 'other'"),
        (lambda folder: edit_manifest(folder, lambda m: m.pop("skeleton")), "damaged.*skeleton"),
        (
            lambda folder: edit_manifest(folder, lambda m: m["sizes"].update(band=-1)),
            "'band' must be an integer",
        ),
        (lambda folder: edit_manifest(folder, lambda m: m["skeleton"].update(parents=[1e300])), "'parents'"),
        (
            lambda folder: edit_manifest(folder, lambda m: m["skeleton"].update(offsets=[[0, 3e38, 0]])),
            "'offsets'",
        ),
        (
            lambda folder: edit_manifest(folder, lambda m: m["skeleton"].update(left_hip="a\nb")),
            "control character",
        ),
        (lambda folder: edit_manifest(folder, lambda m: m["sizes"].update(body_heads=5)), "not a multiple"),
        (lambda folder: edit_manifest(folder, lambda m: m["sizes"].update(latent=9)), "has shape"),
        *(
            (
                lambda folder, bad=bad: edit_manifest(folder, lambda m: m["defaults"].update(schedules=bad)),
                "schedules must be lists of timesteps that fall from",
            )
            for bad in ([9, 4], [[]], [[4, 2]], [[9, 9]], [[9, -1]], [[9, 4.5]], {"2": [9, 4]})
        ),
        (lambda folder: edit_weights(folder, lambda t: t.pop("denoiser.level_input")), "lacks .*level_input"),
        (
            lambda folder: edit_weights(folder, lambda t: t["vae.decoder.input.weight"].fill(np.nan)),
            "not finite",
        ),
    ],
)
def test_damage_is_named_in_one_line(folder, load, damage, cause):
    damage(folder)
    with pytest.raises(ArdyError, match=cause) as raised:
        load(folder)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({}, "overlap"),
        ({"shape": [1e300]}, "whole numbers"),
        ({"data_offsets": [-1, 8]}, "whole numbers"),
        ({"data_offsets": [8, 0]}, "a start and an end"),
    ],
)
def test_a_tensor_must_have_bytes_of_its_own(tmp_path, second, cause):
    first = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
    header = json.dumps({"a": first, "b": first | second}).encode()
    (tmp_path / WEIGHTS).write_bytes(len(header).to_bytes(8, "little") + header + bytes(8))
    with pytest.raises(ArdyError, match=cause):
        _core.TensorFile(tmp_path / WEIGHTS)


@pytest.mark.parametrize("name", [WEIGHTS, PROMPTS])
def test_one_flipped_bit_is_noticed(folder, name):
    content = bytearray((folder / name).read_bytes())
    content[-40] ^= 1
    (folder / name).write_bytes(content)
    with pytest.raises(ArdyError, match=f"{name} is damaged"):
        load_in_python(folder)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda header: header.update(actions=[]), "holds no action"),
        (lambda header: header.pop("margin"), "is damaged.*margin"),
        (lambda header: header["actions"].pop(), "has shape"),
        (lambda header: header["actions"][0].update(kind="dance"), "unknown kind 'dance'"),
        (lambda header: header["actions"][0].update(seconds=-1), "'seconds' must be"),
        (lambda header: header["actions"][0].update(wordings=[]), "is damaged"),
        (lambda header: header["unsupported"][0].update(prototypes=0), "'prototypes' must be"),
    ],
)
def test_a_damaged_action_table_is_named(tmp_path, damage, cause):
    with safe_open(DEFAULT_MODEL / ACTIONS, "numpy") as file:
        header = json.loads(file.metadata()["action_table"])
    damage(header)
    save_file(load_file(DEFAULT_MODEL / ACTIONS), tmp_path / ACTIONS, {"action_table": json.dumps(header)})
    with pytest.raises(ArdyError, match=cause):
        _core.ActionTable(tmp_path / ACTIONS, 384)


def test_a_manifest_saved_by_a_windows_editor_loads(folder):
    expected = load_in_python(folder).generate("walk", 1, seed=0).positions
    (folder / MANIFEST).write_text((folder / MANIFEST).read_text(), encoding="utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(load_in_python(folder).generate("walk", 1, seed=0).positions, expected)


def test_weights_that_overflow_give_an_error_and_no_motion(folder):
    def inflate(tensors):
        for name in (name for name in tensors if name.startswith("vae.decoder")):
            tensors[name] = np.full(tensors[name].shape, 1e30, np.float32)

    edit_weights(folder, inflate)
    with pytest.raises(ArdyError, match="gave a pose that is not finite"):
        load_in_python(folder).generate(None, 1, num_samples=30)


@pytest.mark.parametrize("backend", ["auto", "cpu", "onnxruntime"])
@pytest.mark.parametrize("name", [WEIGHTS, ACTIONS])
def test_damage_that_only_a_checksum_shows_is_refused(tmp_path, backend, name):
    path = shutil.copytree(DEFAULT_MODEL, tmp_path / "model") / name
    data = bytearray(path.read_bytes())
    data[-4] ^= 1
    path.write_bytes(data)
    with pytest.raises(ArdyError, match=f"{name} is damaged: its checksum"):
        ardy_rt.load(path.parent, backend=backend)
