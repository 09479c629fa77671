"""Runs each fuzz target on each kind of file, starting from tiny models. `scripts/test-slow fuzz` calls it."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

import ardy_rt
from ardy_export.released_folder import export_checkpoint
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.models.released.config import TransformerSizes
from ardy_rt.models.released.random_checkpoint import write_random_checkpoint
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from c_rigs import UNREAL, joints_of
from causal_models import write_tiny_model
from released_models import small_config
from sample_rigs import character

CAMPAIGNS = [
    ("tensor_file", "tensors.safetensors"),
    ("prompt_bank", "bank.safetensors"),
    ("model_folder", "causal/manifest.json"),
    ("model_folder", "causal/weights.safetensors"),
    ("model_folder", "acting/actions.safetensors"),
    ("model_folder", "released/manifest.json"),
    ("model_folder", "released/statistics.safetensors"),
    ("model_folder", "released/denoiser.safetensors"),
    ("model_folder", "released/tokenizer.safetensors"),
    ("snapshot", "acting/snapshot"),
    ("snapshot", "default/snapshot"),
    ("snapshot", "released/snapshot"),
    ("rig", "default/joints.json"),
]


def write_snapshot(folder):
    """Of a character that is in the middle of as much as it can be."""
    model = ardy_rt.load(folder, backend="cpu", threads=1)
    terrain = ardy_rt.Terrain(np.eye(2), spacing=2)
    with model.stream(seed=0, realtime=False, terrain=terrain, look_at=(1, 1, 1), check=False) as stream:
        if "jump" in model.actions:
            stream.play("punch")
            stream.play("jump")
        for tick in range(12):
            stream.steer((1, tick / 10))
            stream.advance(0.05)
        stream.add(
            ardy_rt.Waypoint(2, (1, 0.5, 1)), ardy_rt.JointTarget(0.8, "LeftHand", (0, 1, 0), hold=0.2)
        )
        (folder / "snapshot").write_bytes(stream.snapshot())


def write_joints(path):
    arrays = joints_of(character("unreal", a_pose=True, twists="beside", scale=0.01), UNREAL, shuffle=True)
    rows = zip(*(np.asarray(values).tolist() for values in arrays.values()), strict=True)
    keys = [key.removesuffix("s") for key in arrays]
    joints = [dict(zip(keys, row, strict=True), role=None) for row in rows]
    path.write_text(json.dumps({"joints": joints, "sole": [[-5, 0, -11, 0, 0], [24, 0, -11, 1, 0]]}))


def write_seeds(folder):
    tensors = {"matrix": np.ones((2, 3), "f4"), "half": np.ones(5, "f2"), "empty": np.ones((0, 4), "f4")}
    save_file(tensors, folder / "tensors.safetensors", {"note": "text"})
    PromptBank(MINILM, ["walk", "été", "οδος 🚶"], np.zeros((3, 4), "f4")).save(folder / "bank.safetensors")
    write_tiny_model(folder / "causal")
    write_tiny_model(folder / "acting", with_actions=True)
    narrow = TransformerSizes(6, 5, 1, 2)
    config = small_config(denoiser=narrow, tokenizer=narrow)
    export_checkpoint(write_random_checkpoint(folder / "checkpoint", config), folder / "released")
    shutil.copytree(DEFAULT_MODEL, folder / "default")
    write_joints(folder / "default/joints.json")
    for name in ("acting", "default", "released"):
        write_snapshot(folder / name)


def fuzz(build, target, file, label, seconds):
    """True if nothing was found. The corpus stays in `build`, so a later run goes on from it."""
    (corpus := build / "corpus" / label).mkdir(parents=True, exist_ok=True)
    seed = shutil.copyfile(file, corpus / "seed").read_bytes()
    limits = [f"-max_total_time={seconds}", f"-max_len={len(seed) + 1024}", "-timeout=30", "-mutate_depth=2"]
    command = [build / f"fuzz_{target}", corpus, f"-artifact_prefix={corpus}-", *limits]
    environment = os.environ | {"ARDY_FUZZ_FILE": str(file)}
    result = subprocess.run(
        command, env=environment, capture_output=True, text=True, errors="replace", check=False
    )
    file.write_bytes(seed)
    if result.returncode != 0:
        print(result.stderr[-5000:], f"{label}: FAILED", sep="\n", flush=True)
        return False
    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", result.stderr)[-1]
    print(f"{label}: {runs} inputs, {edges} edges", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds the targets")
    parser.add_argument("--seconds", type=int, default=20, help="for each kind of file")
    parser.add_argument("--only", default="", help="part of a file's name")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_seeds(Path(scratch))
        passed = [
            fuzz(arguments.build, target, Path(scratch, name), name.replace("/", "-"), arguments.seconds)
            for target, name in CAMPAIGNS
            if arguments.only in name
        ]
    sys.exit(0 if passed and all(passed) else 1)


if __name__ == "__main__":
    main()
