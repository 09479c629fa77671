"""Against outputs of NVIDIA's implementation on tiny checkpoints: within 2e-4, with equal codes and masks."""

import json
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

import ardy_rt
from ardy_rt import _core
from ardy_rt.cli import main
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.figures import figure_with
from ardy_rt.models.released.checkpoint import Checkpoint
from ardy_rt.models.released.config import Config, read_config
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import LLM2VEC
from ardy_train.networks.released.networks import Networks
from ardy_train.networks.released.reference import Reference, Request
from cuda_on_host import load_on
from released_models import BACKENDS, NOTHING, generator, observed_and_mask

FOLDERS = {
    "core": "ARDY-Core-Tiny-20FPS-Horizon40",
    "g1": "ARDY-G1-Tiny-25FPS-Horizon52",
    "soma": "ARDY-SOMA-Tiny-30FPS-Horizon60",
}
TEXT, GOALS, NEITHER = (True, False), (False, True), (False, False)
load = cache(load_on)


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-4)


def quaternions_of(matrices):
    return Rotation.from_matrix(matrices.reshape(-1, 3, 3)).as_quat().reshape(*matrices.shape[:-2], 4)


@pytest.fixture(scope="module")
def golden_folder(shared_data):
    return shared_data / "ardy-format" / "golden"


@pytest.fixture(scope="module", params=FOLDERS)
def golden(request, golden_folder):
    checkpoint = Checkpoint(golden_folder / "checkpoints" / FOLDERS[request.param])
    folder = golden_folder / request.param
    return SimpleNamespace(
        folder=folder,
        # SOMA's second has headings as pairs, and poses with fingers.
        constraint_files=[
            folder / "constraints.json",
            *[folder / "constraints_77.json"] * (request.param == "soma"),
        ],
        checkpoint=checkpoint,
        config=checkpoint.config,
        reference=Reference(checkpoint),
        cpu=load(checkpoint.path, backend="cpu"),
        case=lambda name: SimpleNamespace(**np.load(folder / f"{name}.npz")),
    )


@pytest.fixture(params=BACKENDS)
def released(request, golden):
    return load(golden.checkpoint.path, backend=request.param)


def codes_of(golden, tokens):
    return golden.reference.codes(torch.from_numpy(tokens)).numpy() * 32


def guided(weights):
    text, goals = weights
    return [(*TEXT, text), (*GOALS, goals), (*NEITHER, 1 - text - goals)]


def run_window(
    golden, model, noise, passes, steps, history=None, frames=None, heading=0.0, case=None, kept=None
):
    """The history as the denoiser saw it, the new tokens, and their bodies. `case` has text and constraints."""
    config, count = golden.config, golden.config.window_tokens
    history = np.zeros((0, config.token_size)) if history is None else history
    goals = np.zeros((count, config.goal_size))
    if hasattr(case, "mask"):
        goals = golden.reference.goals(torch.tensor(case.observed), torch.tensor(case.mask)).numpy()[
            len(history) :
        ]
    places = count + np.flatnonzero(goals[count:].any(axis=1))
    text = np.zeros(config.text) if case is None else case.text_feat[0]
    goals = np.vstack([goals[:count], goals[places]])
    return _core.testing.ReleasedProbe(model.native).window(
        history, frames, heading, text, goals, places.tolist(), noise, passes, steps, kept or count
    )


def split_frames(features):
    """Tokens that hold only their roots, and the bodies that the encoder takes."""
    count = len(features) // 4
    return np.pad(features[:, :5].reshape(count, -1), [(0, 0), (0, 128)]), features[:, 5:].reshape(count, -1)


def world_features(golden, tokens, bodies, translation):
    roots = tokens[:, :20].reshape(-1, 5).copy()
    roots[:, :3] += translation / golden.checkpoint.motion.scale[:3]
    return np.hstack([roots, bodies.reshape(len(roots), -1)])


def test_schedule(golden, golden_folder):
    expected = np.load(golden_folder / "schedule.npz")
    for steps in range(1, 11):
        levels, shares, _ = zip(
            *_core.testing.ReleasedProbe(golden.cpu.native).schedule(steps)[::-1], strict=True
        )
        assert list(levels) == expected["timesteps"][steps - 1, :steps].tolist()
        np.testing.assert_allclose(shares, expected["alpha_bar"][list(levels)], rtol=1e-4)


def test_features(golden):
    case, probe = golden.case("features"), _core.testing.ReleasedProbe(golden.cpu.native)
    rotations = quaternions_of(case.local_rot_mats)
    assert_close(golden.cpu.skeleton.forward_kinematics(case.root_positions, rotations)[0], case.posed_joints)
    assert_close(probe.features(case.root_positions, rotations, np.zeros((24, 4))), case.features)
    positions, rotations, contacts = probe.poses(case.inverse_input)
    assert_close(positions, case.inverse_posed_joints)
    assert_close(quaternions.to_matrices(rotations), case.inverse_local_rot_mats)
    np.testing.assert_array_equal(contacts, case.inverse_foot_contacts)


def test_constraint_file(golden):
    case = golden.case("conditions")
    for file in golden.constraint_files:
        constraints = ardy_rt.load_constraints(file)
        observed, mask = observed_and_mask(golden.cpu, golden.config, constraints, case.num_frames)
        np.testing.assert_array_equal(mask, case.mask)
        assert_close(observed, case.observed)


def test_tokenizer(golden, released):
    case = golden.case("tokenizer")
    given = np.pad(case.decode_tokens, [(0, golden.config.window_tokens - 6), (0, 0)])
    encoded, _, _ = run_window(golden, released, given, [(*NEITHER, 1)], [], *split_frames(case.features))
    np.testing.assert_array_equal(codes_of(golden, encoded), case.codes)
    assert_close(encoded, case.tokens)
    _, _, bodies = run_window(golden, released, given, [(*NEITHER, 1)], [], kept=6)
    assert_close(bodies[:6].reshape(24, -1), case.decoded_features[:, 5:])


def one_step(golden, model, case, passes, step=None):
    history, noisy = np.split(case.x, [3, 3 + golden.config.window_tokens])[:2]
    step = step or (int(case.timestep), 0.5, 1.0)  # a last step returns the prediction itself
    return run_window(golden, model, noisy, passes, [step], history, heading=case.heading, case=case)[1]


def test_denoiser(golden, released):
    case = golden.case("denoiser")
    assert_close(one_step(golden, released, case, [(True, True, 1)]), case.prediction)


def test_guidance(golden, released):
    case = golden.case("guided")
    for inputs, expected in [
        (TEXT, case.branch_text),
        (GOALS, case.branch_constraint),
        (NEITHER, case.branch_neither),
    ]:
        assert_close(one_step(golden, released, case, [(*inputs, 1)]), expected)
    assert_close(one_step(golden, released, case, guided(case.cfg_weight)), case.prediction)
    step = _core.testing.ReleasedProbe(released.native).schedule(case.num_steps)[-1 - case.step_index]
    assert_close(one_step(golden, released, case, guided(case.cfg_weight), step), case.x_next)


@pytest.mark.parametrize("name", ["step", "step_first"])
def test_single_step(golden, released, name):
    case = golden.case(name)
    if name == "step":
        translation, heading = case.translation, case.heading
        for features in (case.history, case.observed):
            features[:, :3] -= translation / golden.checkpoint.motion.scale[:3]
        history = split_frames(case.history)
    else:
        translation, heading, history = case.init_translation, case.first_heading, ()
    steps = _core.testing.ReleasedProbe(released.native).schedule(case.num_steps)
    for done in (1, len(steps) // 2, len(steps)):
        seen, tokens, bodies = run_window(
            golden,
            released,
            case.noise,
            guided(case.cfg_weight),
            steps[:done],
            *history,
            heading=heading,
            case=case,
        )
        assert_close(tokens, case.iterates[done - 1])
    if history:
        assert_close(seen, case.history_tokens)
    np.testing.assert_array_equal(codes_of(golden, tokens), case.codes)
    assert_close(world_features(golden, tokens, bodies, translation), case.features[-4 * len(tokens) :])


def test_continuing_a_motion(golden, released):
    case = golden.case("step")
    positions, rotations, contacts = _core.testing.ReleasedProbe(released.native).poses(case.history)
    start = ardy_rt.Motion(released.skeleton, released.fps, positions[:, 0], rotations, contacts)
    # The case counts frames from the history's first.
    constraints = [
        type(goal)(**vars(goal) | {"frames": goal.frames - 12})
        for goal in ardy_rt.load_constraints(golden.folder / "constraints.json")
        if 12 <= goal.frames[0] < case.num_frames
    ]
    motion = released.generate(
        case.text_feat,
        (case.num_frames - 12) / released.fps,
        constraints=constraints,
        start=start,
        noise=np.stack([case.noise] * 2),
        steps=case.num_steps,
        guidance=case.cfg_weight,
        cleanup=False,
    )
    assert_close(motion.positions[: released.window_frames], case.posed_joints[12:])


@pytest.mark.parametrize("name", ["rollout", "rollout_text"])
def test_rollout(golden, released, name):
    case = golden.case(name)
    for constraints in map(ardy_rt.load_constraints, golden.constraint_files) if name == "rollout" else [[]]:
        motion = released.generate(
            case.text_feat,
            case.num_frames / released.fps,
            constraints=constraints,
            noise=case.noise,
            steps=case.num_steps,
            guidance=case.cfg_weight,
            history_frames=case.history_frames if name == "rollout" else None,
            cleanup=False,
        )
        assert_close(motion.positions, case.posed_joints)


@pytest.mark.parametrize("name", ["rollout", "rollout_text"])
def test_each_window_of_a_rollout_has_the_same_codes(golden, released, name):
    case, scale = golden.case(name), golden.checkpoint.motion.scale
    steps = _core.testing.ReleasedProbe(released.native).schedule(case.num_steps)
    mean, spread = golden.checkpoint.latent
    past = np.zeros((0, 148), np.float32)  # in world space
    for index, translation in enumerate(case.window_translation):
        shift = np.pad(np.tile([*translation / scale[:3], 0, 0], 4), (0, 128))
        history = past[-case.history_frames // 4 :] - shift
        if name == "rollout":
            conditions, first = golden.case("conditions"), 4 * (len(past) - len(history))
            conditions.observed[:, :3] -= translation / scale[:3]
            padding = [(0, len(case.noise) * released.window_frames - case.num_frames), (0, 0)]
            case.observed, case.mask = (
                np.pad(part, padding)[first:] for part in (conditions.observed, conditions.mask)
            )
        _, tokens, _ = run_window(
            golden,
            released,
            case.noise[index],
            guided(case.cfg_weight),
            steps,
            history,
            None,
            case.window_heading[index],
            case,
        )
        assert_close(tokens, case.window_tokens[index])
        np.testing.assert_array_equal(codes := codes_of(golden, tokens), case.window_codes[index])
        past = np.vstack([past, np.hstack([tokens[:, :20], (codes / 32 - mean) / spread]) + shift])


def test_stream(golden, released):
    case = golden.case("stream")
    loop = generator(
        released,
        live=True,
        steps=case.num_steps,
        guidance=case.cfg_weight,
        history_frames=case.history_frames,
        position=case.init_translation[::2],
        heading=case.first_heading,
    )
    windows = [
        loop.generate([(0, text, [], noise)]) for text, noise in zip(case.text_feat, case.noise, strict=True)
    ]
    assert_close(np.concatenate(windows), case.posed_joints)
    assert not np.allclose(loop.generate([(0, NOTHING, [], case.noise[0])]), windows[0], atol=1e-2)


def test_the_command_writes_what_the_reference_script_wrote(golden, tmp_path, monkeypatch):
    case, generate = golden.case("rollout"), ardy_rt.Model.generate
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        ardy_rt.Model, "generate", lambda *args, **options: generate(*args, **options, noise=case.noise)
    )
    PromptBank(LLM2VEC, ["A person walks."], case.text_feat).save("bank")
    flags = f"--model {golden.checkpoint.path.name} --duration {case.num_frames / golden.config.fps} --prompts bank"
    flags += f" --diffusion_steps 10 --cfg_weight 2 2 --history_frames {case.history_frames} --no-postprocess"
    files = [
        "--checkpoints_dir",
        golden.checkpoint.path.parent,
        "--constraints",
        golden.folder / "constraints.json",
    ]
    assert main(["generate", " A person walks. ", *flags.split(), "--backend", "cpu", *map(str, files)]) == 0

    written = np.load("outputs/output.npz")
    for key, expected in vars(golden.case("rollout_output")).items():
        assert written[key].dtype == expected.dtype
        if key == "global_root_heading":  # ardy-rt scales the pair to unit length
            expected /= np.linalg.norm(expected, axis=1, keepdims=True)
        (assert_close if expected.dtype == np.float32 else np.testing.assert_array_equal)(
            written[key], expected
        )
    if golden.config.figure.hinges:
        expected = np.loadtxt(golden.folder / "rollout_output.csv", delimiter=",")
        assert_close(np.loadtxt("outputs/output.csv", delimiter=","), expected)
    else:
        assert not (tmp_path / "outputs/output.csv").exists()


def test_somas_skeletons_are_the_references(golden_folder):
    expected, soma = (
        json.loads((golden_folder.parent / "skeletons.json").read_text())["soma30"],
        figure_with(30),
    )
    for skeleton, joints in [
        (soma.skeleton, expected["joints"]),
        (soma.in_files.skeleton, expected["output"]["joints"]),
    ]:
        assert list(zip(skeleton.names, skeleton.parents, strict=True)) == [
            (j["name"], j["parent"]) for j in joints
        ]
        assert_close(skeleton.rest_pose()[0] - skeleton.offsets[0], [joint["rest"] for joint in joints])


def test_qpos(golden_folder, tmp_path):
    case = np.load(golden_folder / "g1" / "qpos.npz")
    skeleton = load(golden_folder / "checkpoints" / FOLDERS["g1"], backend="cpu").skeleton
    rotations = quaternions_of(case["local_rot_mats"])
    ardy_rt.Motion(skeleton, 25, case["root_positions"], rotations, np.zeros((40, 4))).save(
        tmp_path / "a.csv"
    )
    assert_close(np.loadtxt(tmp_path / "a.csv", delimiter=","), case["qpos"])


def test_the_pytorch_modules(golden):
    reference, case, conditions = golden.reference, golden.case("rollout"), golden.case("conditions")
    text, observed, mask = map(torch.tensor, (case.text_feat[0], conditions.observed, conditions.mask))
    request = Request(text, observed, mask, 10, (2, 2), int(case.history_frames))
    assert_close(reference.rollout(request, torch.tensor(case.noise)), case.features)

    case = golden.case("step")
    text, observed, mask, history = map(
        torch.tensor, (case.text_feat[0], case.observed, case.mask, case.history)
    )
    request = Request(text, observed[12:], mask[12:], 4, case.cfg_weight.tolist(), 12)
    assert_close(reference.single_steps(request, torch.tensor(case.noise)[None], history), case.features[12:])


def test_the_full_size_modules_have_the_published_tensors(shared_data):
    folder = shared_data / "ardy-format" / "full-size"
    config = read_config(folder / "config.yaml")
    assert config == Config(config.figure)
    assert read_config(folder / "config-g1-horizon52.yaml").window_tokens == 13
    rows = [line.split("\t") for line in (folder / "tensors.tsv").read_text().splitlines()[1:]]
    with torch.device("meta"):
        shapes = {
            name: ",".join(map(str, weight.shape)) for name, weight in Networks(config).state_dict().items()
        }
    assert shapes == {name: shape for name, shape, _ in rows if "target_cond_blocks" not in name}


def test_a_live_stream_plays_the_golden_stream(golden, released):
    case, fps = golden.case("stream"), released.fps
    # The reference has the new text before it shows the third window's first frame, so the stream must too.
    with released.stream(
        [(0, case.text_feat[0]), ((2 * released.window_frames - 1) / fps, case.text_feat[2])],
        realtime=False,
        cleanup=False,
        noise=case.noise,
        steps=int(case.num_steps),
        guidance=case.cfg_weight,
        history_frames=int(case.history_frames),
        position=case.init_translation[::2],
        heading=case.first_heading,
    ) as stream:
        played = [
            stream.advance(1 / fps if frame else 0).positions for frame in range(len(case.posed_joints))
        ]
    assert_close(np.array(played), case.posed_joints)


# SOMA's long windows take many seconds on the backends that pad them.
@pytest.mark.parametrize(
    ("golden", "released"), [*product(["core", "g1"], BACKENDS), ("soma", "cpu")], indirect=True
)
@pytest.mark.parametrize("realtime", [False, True])
def test_a_crowd_takes_every_command(golden, released, realtime):
    texts = golden.case("stream").text_feat
    with released.crowd(2, texts[0], seed=0, steps=2, realtime=realtime) as crowd:
        for step in range(12):
            commanded = crowd[0]
            commanded.set_prompt(texts[2 * (step % 2)])
            commanded.steer((1, step / 10))
            if step == 6:
                commanded.add(ardy_rt.JointTarget(crowd.time + 3, released.skeleton.names[5], (0, 1, 0)))
                commanded.teleport((1, 1), 1)
            poses = crowd.advance(0.35)
            assert np.isfinite(poses.positions).all()
    if not realtime:
        with released.stream(texts[0], seed=1, steps=2, realtime=False) as alone:
            assert_close(alone.advance(12 * 0.35).positions, poses.positions[1])
