"""Finding a checkpoint, and each way in which one can be unusable."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file, save_file

import ardy_rt
from ardy_rt import ArdyError
from ardy_rt.models.folder import DEFAULT_MODEL
from cuda_on_host import load_on
from released_models import BACKENDS

CORE = "ARDY-Core-RP-20FPS-Horizon40"
KIMODO = "ARDY-SOMA-RP-30FPS-KimodoRep-Horizon60"
# The Hub's client waits 23 s in all between its tries.
WITHOUT_PAUSES = "import time; time.sleep = lambda seconds: None; import ardy_rt.__main__"
LATE_TENSOR = "denoiser.backbone.body_model.seqTransEncoder.layers.2.linear1.weight"


@pytest.fixture
def folder(small_checkpoint, tmp_path):
    return shutil.copytree(small_checkpoint, tmp_path / CORE)


def change_config(folder, key, value):
    tree = yaml.safe_load((folder / "config.yaml").read_text())
    *sections, name = key.split(".")
    section = tree
    for part in sections:
        section = section[part]
    section.pop(name) if value is None else section.update({name: value})
    (folder / "config.yaml").write_text(yaml.safe_dump(tree))


@pytest.mark.parametrize(
    "name", ["core", "Core40", CORE, CORE.lower(), f"nvidia/{CORE}", f"NVIDIA/{CORE.upper()}"]
)
def test_names_are_found_in_the_folder_of_checkpoints(name, folder, monkeypatch):
    assert len(ardy_rt.load(name, checkpoints_dir=folder.parent, backend="cpu").skeleton) == 27
    monkeypatch.setenv("CHECKPOINTS_DIR", str(folder.parent))
    assert len(ardy_rt.load(name, backend="cpu").skeleton) == 27
    with pytest.raises(ArdyError, match="ARDY-G1-RP-25FPS-Horizon8 is not a model folder"):
        ardy_rt.load("g18")


@pytest.mark.parametrize("name", ["soma-kimodo", "SOMA-Kimodo60", KIMODO, f"nvidia/{KIMODO.lower()}"])
def test_kimodorep_is_refused_by_name_before_any_download(name, monkeypatch):
    monkeypatch.setattr("ardy_rt.io.hub.fetch", lambda *_: pytest.fail("a download was started"))
    with pytest.raises(ArdyError, match=f'{name} is NVIDIA.s KimodoRep variant.*use "soma"'):
        ardy_rt.load(name)


@pytest.mark.parametrize("section", ["autoencoder", "denoiser"])
def test_kimodorep_is_refused_by_its_config_before_all_else(folder, section):
    change_config(folder, f"{section}.motion_rep._target_", "some.module.KimodoMotionRep")
    change_config(folder, "cfg_type", "regular")
    with pytest.raises(ArdyError, match="KimodoRep variant"):
        ardy_rt.load(folder)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("autoencoder.feature_mode", ["body", "pose", None, "root"]),
        ("autoencoder.a_new_key", True),
        ("denoiser.motion_rep._target_", "moved.ArdyMotionRep"),
        ("denoiser.motion_rep._target_", None),
    ],
)
def test_what_changes_no_result_may_differ(folder, small_checkpoint, key, value):
    change_config(folder, key, value)
    (folder / "stats/motion/body").mkdir()
    changed, plain = (
        ardy_rt.load(path, backend="cpu").generate(None, 1, seed=0) for path in (folder, small_checkpoint)
    )
    np.testing.assert_array_equal(changed.positions, plain.positions)


def test_the_skeleton_stands_on_the_floor(folder):
    skeleton = ardy_rt.load(folder, backend="cpu").skeleton
    positions, _ = skeleton.forward_kinematics(skeleton.offsets[:1], np.tile([0, 0, 0, 1], (1, 27, 1)))
    assert positions[0, :, 1].min() == pytest.approx(0, abs=1e-6)


def test_constraints_alone_need_no_torch_and_no_text_encoder(folder):
    script = (
        "import sys, ardy_rt\n"
        "ardy_rt.load(sys.argv[1], backend='cpu').generate(' ', 1, constraints=[ardy_rt.Waypoint(1, (1, 1))])\n"
        "assert not {'torch', 'transformers', 'huggingface_hub', 'onnxruntime'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("denoiser.norm_first", True, "denoiser.norm_first: True; it must be False"),
        ("denoiser.motion_rep._target_", "ardy.Other", "it must be ArdyMotionRep"),
        ("autoencoder.feature_mode", ["body", "pose", "body", "pose"], "anything, and root"),
        ("cfg_type", "regular", "cfg_type: 'regular'"),
        ("autoencoder.activation", None, "lacks the key autoencoder.activation"),
        ("denoiser.motion_rep.skeleton._target_", "os.system", "CoreSkeleton27 or G1Skeleton34"),
        ("denoiser.num_heads", 5, "latent_dim: 36; it must be a multiple of 10"),
        ("denoiser.num_layers", "8", "num_layers: '8'"),
        ("denoiser.num_layers", 4, "lacks the tensor .*layers.3"),
        ("denoiser.llm_shape", [2, 24], "one token"),
        ("gen_horizon_len", 10, "multiple of 4"),
        ("autoencoder.motion_rep.fps", 30, "as for the denoiser"),
        ("denoiser.ckpt_path", "${oc.select:checkpoint_dir}/../other.safetensors", "a path inside"),
    ],
)
def test_an_unsupported_config_is_named(folder, key, value, cause):
    change_config(folder, key, value)
    with pytest.raises(ArdyError, match=cause):
        ardy_rt.load(folder, backend="cpu")


@pytest.mark.parametrize("text", ["a: [", "a: !!python/object/apply:print [x]"])
def test_a_config_is_only_ever_data(folder, text, capsys):
    (folder / "config.yaml").write_text(text)
    with pytest.raises(ArdyError, match=r"config\.yaml is not valid YAML"):
        ardy_rt.load(folder)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["denoiser.safetensors", "tokenizer.safetensors", "stats/motion/std.npy"])
def test_a_truncated_or_missing_file_is_named(folder, name, backend):
    for size in ((folder / name).stat().st_size - 5, 20, 0):
        os.truncate(folder / name, size)
        with pytest.raises(ArdyError, match=f"{name} is truncated"):
            load_on(folder, backend)
    (folder / name).unlink()
    with pytest.raises(ArdyError, match=f"cannot read .*{name}: No such file"):
        load_on(folder, backend)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (None, "lacks the tensor"),
        (np.zeros((36, 50)), r"shape \[36,50\], not \[50,36\]"),
        (np.full((50, 36), np.nan), "not finite"),
    ],
)
def test_a_bad_tensor_is_named(folder, values, cause, backend):
    tensors = load_file(folder / "denoiser.safetensors")
    tensors.pop(LATE_TENSOR) if values is None else tensors.update({LATE_TENSOR: values.astype(np.float32)})
    save_file(tensors, folder / "denoiser.safetensors")
    with pytest.raises(ArdyError, match=cause) as raised:
        load_on(folder, backend)
    assert LATE_TENSOR in str(raised.value)


def test_misshapen_statistics_are_named(folder):
    np.save(folder / "stats/post_quantization/mean.npy", np.zeros(128))
    with pytest.raises(ArdyError, match=r"mean.npy has shape \[128\], not \[10\]"):
        ardy_rt.load(folder)


@pytest.fixture
def hub(small_checkpoint):
    """The address of a Hub on this machine, with a checkpoint, a model of ours and a gated repository."""
    folders = {
        f"nvidia/{CORE}": small_checkpoint,
        "someone/tuned": small_checkpoint,
        "someone/ours": DEFAULT_MODEL,
    }

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, _, rest = self.path[1:].partition("/resolve/")
            status, headers, data = 200, {"X-Repo-Commit": "a" * 40}, b""
            if "G1" in repository:
                status, headers = 401, {"X-Error-Code": "GatedRepo"}
            elif repository not in folders:
                status, headers = 404, {"X-Error-Code": "RepoNotFound"}
            elif (path := folders[repository] / rest.partition("/")[2]).is_file():
                data = path.read_bytes()
            else:
                status, headers = 404, {"X-Error-Code": "EntryNotFound"}
            self.send_response(status)
            for name, value in (
                headers | {"ETag": hashlib.sha256(data).hexdigest(), "Content-Length": len(data)}
            ).items():
                self.send_header(name, str(value))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def generate_through(endpoint, name, folder):
    kept = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "CHECKPOINTS_DIR"))}
    environment = kept | {"HF_ENDPOINT": endpoint, "HF_HOME": str(folder / "cache"), "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-c", WITHOUT_PAUSES, "generate", "", "--model", name, "-o", "a.npz"]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("name", "joints"), [("core", 27), ("someone/tuned", 27), ("someone/ours", 22)])
def test_a_model_is_downloaded_from_the_hub(hub, tmp_path, name, joints):
    result = generate_through(hub, name, tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(ardy_rt.Motion.load(tmp_path / "a.npz").skeleton) == joints


@pytest.mark.parametrize(
    ("name", "cause"), [("g1", "Horizon52 is gated"), ("no/such", "no repository no/such")]
)
def test_a_gated_or_unknown_repository_is_named(hub, tmp_path, name, cause):
    (line,) = generate_through(hub, name, tmp_path).stderr.splitlines()
    assert cause in line


def test_an_unreachable_hub_is_named_unless_the_model_is_cached(hub, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        (line,) = generate_through(nowhere, "core", tmp_path).stderr.splitlines()
        assert "the Hugging Face Hub is unreachable" in line
        assert generate_through(hub, "core", tmp_path).returncode == 0
        assert generate_through(nowhere, "core", tmp_path).returncode == 0
