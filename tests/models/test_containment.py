"""A model's folder cannot make us read outside it, or read without end."""

import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper

import ardy_rt
from ardy_rt import ArdyError, _core, limits
from ardy_rt.models.folder import (
    ACTIONS,
    DEFAULT_MODEL,
    MANIFEST,
    PROMPTS,
    WEIGHTS,
    ModelFolder,
    write_checked_manifest,
)
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import LLM2VEC


@pytest.fixture
def copy_of(request, tmp_path):
    def copy(kind):
        folder = shutil.copytree(
            DEFAULT_MODEL if kind == "default" else request.getfixturevalue(kind), tmp_path / "model"
        )
        if kind != "default":
            PromptBank(LLM2VEC, ["a"], np.ones((1, 24), np.float32)).save(folder / PROMPTS)
        return folder

    return copy


def link_to(target, path):
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
    path.symlink_to(os.path.relpath(target, path.parent))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *[("default", name) for name in (MANIFEST, WEIGHTS, ACTIONS, "decode.fp32.onnx")],
        *[("small_checkpoint", name) for name in ("config.yaml", "denoiser.safetensors", "stats", PROMPTS)],
        *[("small_export", name) for name in (MANIFEST, "tokenizer.safetensors", "statistics.safetensors")],
    ],
)
def test_a_link_that_leads_out_is_refused(copy_of, tmp_path, kind, name):
    folder = copy_of(kind)
    link_to(tmp_path / "model-2" / name, folder / name)
    with pytest.raises(ArdyError, match=f"{name}.* leads outside"):
        ardy_rt.load(folder, backend="onnxruntime")


@pytest.mark.parametrize("name", [MANIFEST, WEIGHTS, ACTIONS])
def test_the_core_alone_refuses_such_a_link(copy_of, tmp_path, name):
    folder = copy_of("default")
    link_to(tmp_path / "blobs" / name, folder / name)
    with pytest.raises(ArdyError, match="leads outside"):
        _core.load_model(folder, _core.NativeTarget("cpu", "fp32", 1))


def test_links_within_the_folder_and_to_the_folder_are_followed(copy_of, tmp_path):
    folder = copy_of("default")
    link_to(folder / "versions" / "1", folder / WEIGHTS)
    (tmp_path / "latest").symlink_to(folder)
    assert ardy_rt.load(tmp_path / "latest", backend="cpu").fps == 20


@pytest.mark.parametrize("kind", ["default", "small_checkpoint"])
def test_the_hubs_cache_may_link_to_its_blobs_and_no_further(copy_of, tmp_path, kind):
    repository = tmp_path / "hub" / "models--someone--theirs"
    (repository / "snapshots").mkdir(parents=True)
    folder = copy_of(kind).rename(repository / "snapshots" / ("a" * 40))
    files = [path for path in folder.rglob("*") if path.is_file()]
    for number, path in enumerate(files):
        link_to(repository / "blobs" / str(number), path)
        if number % 2:  # newer clients share blobs between repositories
            link_to(tmp_path / "hub" / "blobs" / "00" / str(number), repository / "blobs" / str(number))
    assert ardy_rt.load(folder, backend="cpu").fps == 20
    link_to(tmp_path / "private", (folder / (ACTIONS if kind == "default" else PROMPTS)).resolve())
    with pytest.raises(ArdyError, match="leads outside"):
        ardy_rt.load(folder, backend="cpu")


@pytest.mark.parametrize(
    ("kind", "name"), [("default", WEIGHTS), ("small_checkpoint", "stats/motion/std.npy")]
)
def test_a_pipe_is_refused_and_not_waited_for(copy_of, kind, name):
    folder = copy_of(kind)
    (folder / name).unlink()
    os.mkfifo(folder / name)
    with pytest.raises(ArdyError, match="not a regular file"):
        ardy_rt.load(folder, backend="cpu")


def move_a_weight(graph, weight):
    next(entry for entry in weight.external_data if entry.key == "location").value = f"../{WEIGHTS}"


def name_two_files(graph, weight):
    weight.external_data.add(key="location", value="other")


def add_a_constant(graph, weight):
    graph.node.append(helper.make_node("Constant", [], ["taken"], value=weight))


def add_a_branch(graph, weight):
    graph.node.append(
        helper.make_node("If", [], ["taken"], then_branch=helper.make_graph([], "", [], [], [weight]))
    )


@pytest.mark.parametrize("change", [move_a_weight, name_two_files, add_a_constant, add_a_branch])
def test_a_graph_may_take_only_its_weights_from_a_file(copy_of, change):
    folder = copy_of("default")
    described, path = ModelFolder(folder), folder / "decode.fp32.onnx"
    model = onnx.load(path, load_external_data=False)
    change(model.graph, next(tensor for tensor in model.graph.initializer if tensor.external_data))
    path.write_bytes(model.SerializeToString())
    write_checked_manifest(folder, described.manifest, described.checksums)
    with pytest.raises(ArdyError, match=r"decode\.fp32\.onnx takes data from a file"):
        ardy_rt.load(folder, backend="onnxruntime")


def test_a_manifest_on_the_hub_may_list_only_its_own_files(copy_of, monkeypatch):
    folder, fetched = copy_of("default"), []
    (folder / MANIFEST).write_text((folder / MANIFEST).read_text().replace(f'"{WEIGHTS}"', '"../../token"'))
    monkeypatch.setattr("ardy_rt.io.hub.fetch", lambda _, name, *__: fetched.append(name) or folder / name)
    with pytest.raises(ArdyError, match=r"lists '\.\./\.\./token'"):
        ardy_rt.load("someone/theirs")
    assert "../../token" not in fetched


@pytest.mark.parametrize(
    ("kind", "name", "limit"),
    [
        ("default", MANIFEST, limits.LARGEST_MANIFEST),
        ("small_checkpoint", "config.yaml", limits.LARGEST_SETTINGS),
        ("small_checkpoint", "stats/motion/mean.npy", limits.LARGEST_SETTINGS),
        ("small_checkpoint", PROMPTS, limits.LARGEST_FILE),
    ],
)
def test_an_oversized_file_is_refused_unread(copy_of, kind, name, limit):
    folder = copy_of(kind)
    os.truncate(folder / name, limit + 1)
    with pytest.raises(ArdyError, match=f"{limit + 1} bytes; the limit is {limit}"):
        ardy_rt.load(folder, backend="cpu")


@pytest.mark.parametrize(
    ("kind", "name", "line"),
    [("default", MANIFEST, '"steps": 9,'), ("small_checkpoint", "config.yaml", None)],
)
def test_a_repeated_key_is_refused(copy_of, kind, name, line):
    path = copy_of(kind) / name
    text = path.read_text()
    path.write_text(text.replace('"steps"', f'{line} "steps"') if line else text + text)
    with pytest.raises(ArdyError, match="twice"):
        ardy_rt.load(path.parent, backend="cpu")


def test_a_config_cannot_grow_through_aliases(copy_of):
    folder = copy_of("small_checkpoint")
    levels = [f"a{level + 1}: &a{level + 1} {{<<: [*a{level}, *a{level}]}}" for level in range(60)]
    (folder / "config.yaml").write_text("\n".join(["a0: &a0 {x: 1}", *levels]))
    with pytest.raises(ArdyError, match="120 YAML aliases"):
        ardy_rt.load(folder)


def test_a_clip_of_too_many_seconds_is_refused(model, monkeypatch):
    monkeypatch.setattr(model, "fps", 1)
    with pytest.raises(ArdyError, match=f"the limit is {limits.LONGEST_DURATION}"):
        model.generate("walk", limits.LONGEST_DURATION + 1)
