import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, JointTarget, Keyframe, Trajectory, Waypoint


def test_a_clip_has_the_documented_shape_and_starts_at_the_origin(model):
    motion = model.generate("a person walks forward", duration=2.35, seed=0)
    assert (motion.positions.shape, motion.rotations.shape) == ((47, 22, 3), (47, 22, 4))
    assert motion.contacts.shape == (47, 4)
    assert (motion.fps, motion.text) == (20, "a person walks forward")
    np.testing.assert_allclose([*motion.positions[0, 0, ::2], motion.headings[0]], 0, atol=1e-6)
    by_kinematics, _ = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)
    np.testing.assert_allclose(motion.positions, by_kinematics, atol=1e-5)


def test_a_seed_gives_the_same_bits_at_any_thread_count_and_in_any_batch(model):
    path = [Trajectory([0, 2], [(0, 0), (1, 2)])]
    alone = [model.generate("walk", 2, seed=seed, constraints=path).positions for seed in (5, 6, 44)]
    assert not np.allclose(alone[0], alone[1], atol=1e-3)
    for threads in (1, 2, 5):
        batch = ardy_rt.load(backend="cpu", threads=threads).generate(
            "walk", 2, seed=5, constraints=path, num_samples=40
        )
        np.testing.assert_array_equal([batch[index].positions for index in (0, 1, 39)], alone)


def test_threads_can_share_a_model(model):
    def clip(seed):
        return model.generate("run", 4, seed=seed).positions

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(clip, range(8))), [clip(seed) for seed in range(8)])


def test_without_a_seed_clips_differ(model):
    assert not np.array_equal(model.generate("walk", 1).positions, model.generate("walk", 1).positions)


def test_position_and_heading_move_the_clip_rigidly(model):
    base = model.generate("walk", 2, seed=1).positions
    moved = model.generate("walk", 2, seed=1, position=(10, -3), heading=np.pi / 2).positions
    np.testing.assert_allclose(moved, base[..., ::-1] * (1, 1, -1) + (10, 0, -3), atol=1e-4)


def test_a_timeline_changes_at_the_nearest_token(model):
    plain = model.generate("walk", 3, seed=0, cleanup=False).positions
    changed = model.generate([(1.4, "run"), (0, "walk")], 3, seed=0, cleanup=False)
    np.testing.assert_array_equal(changed.positions[:28], plain[:28])
    assert not np.array_equal(changed.positions[28], plain[28])
    assert changed.text == "walk; run"


def test_an_embedding_is_the_same_as_its_text_however_it_is_spelled(model):
    expected = model.generate("a person runs", 1, seed=0).positions
    embedding = model.prompts.embed("a person runs")
    for prompt in (embedding, embedding[None], embedding.tolist(), "  A person\tRUNS. ", [(0, embedding)]):
        np.testing.assert_array_equal(model.generate(prompt, 1, seed=0).positions, expected)


@pytest.mark.parametrize("frames", [1, 7, 60])
def test_a_start_motion_is_continued_without_a_seam(model, frames):
    prompt = "walk" if frames == 60 else "stand still"
    before = model.generate(prompt, frames / 20, seed=0, position=(3, 4), heading=2.0)
    after = model.generate(prompt, 1, seed=1, start=before)
    steps = np.linalg.norm(np.diff(np.concatenate([before.positions, after.positions]), axis=0), axis=-1)
    assert steps[frames - 1].mean() < np.median(steps.mean(axis=1)) + 0.03


def test_constraint_errors_are_measured_on_the_result(model):
    constraints = [
        Waypoint(1.0, (0.2, 1.2), 0.1),
        JointTarget(2.0, "Head", (0, 1.6, 2.4)),
        Waypoint(9.0, (0, 9)),
    ]
    motion = model.generate("walk", 2, seed=0, constraints=constraints, cleanup=False, check=False)
    waypoint, head, late = motion.constraint_errors
    assert waypoint == pytest.approx(np.linalg.norm(motion.positions[20, 0, ::2] - (0.2, 1.2)))
    assert waypoint.angle == pytest.approx(abs(float(motion.headings[20]) - 0.1))
    assert head == pytest.approx(np.linalg.norm(motion.positions[-1, 5] - (0, 1.6, 2.4)))
    assert np.isnan(late)


def test_progress_is_reported_and_can_abandon_the_job(model):
    reports = []
    model.generate("walk", 1, num_samples=2, progress=lambda done, total: reports.append((done, total)))
    assert reports[-1] == (40, 40)

    def give_up(done, total):
        assert done < total
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.generate("walk", 20_000, progress=give_up)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"duration": -1}, "duration must be at least one frame"),
        ({"duration": float("nan")}, "duration must be finite"),
        ({"duration": "5"}, "duration must be a number"),
        ({"duration": 1e300}, "the limit for one call"),
        ({"num_samples": 0}, "num_samples must be from 1"),
        ({"seed": -1}, "seed must be from 0"),
        ({"seed": 1.5}, "seed must be an integer"),
        ({"steps": 11}, "steps must be from 1 to 10, not 11"),
        ({"guidance": (1, -2)}, "guidance weight must be from 0"),
        ({"history_frames": 6}, "multiple of 4"),
        ({"position": (1, 2, 3, 4)}, r"position \(x, z\) must be numbers of shape \[2\]"),
        ({"heading": float("inf")}, "heading must be finite"),
        ({"position": (1e39, 0)}, "position must be finite and within"),
        (
            {"constraints": [Trajectory([1, 2], [(0, 0)] * 2, [-1e308, 1e308])]},
            "heading must be finite and within",
        ),
        ({"prompt": np.full(384, 1e38)}, "embedding holds values .* beyond"),
        ({"noise": np.full((13, 2, 64), 1e38)}, "noise holds values .* beyond"),
        ({"prompt": [(0, "walk"), (4.95, "run")]}, "at 4.95 s would never play.* ends at 5 s"),
        ({"prompt": [(1, "walk"), (1.05, "run")]}, "at 1 s would never play.* next is at 1.05 s"),
        ({"start": "walk.npz"}, "start must be a Motion"),
        ({"noise": np.zeros((1, 2, 64))}, "noise for 13 windows"),
        ({"noise": np.zeros((13, 2, 47))}, "noise must have shape"),
        ({"prompt": np.ones(5)}, r"shape \[384\]"),
        ({"prompt": "walk " * 500}, "the limit is 2000"),
        ({"prompt": [(-1, "walk")]}, "timeline's times"),
        ({"prompt": [(0, "walk", 1)]}, "list of .* pairs"),
        ({"constraints": [(1, 2)]}, "must be a Waypoint"),
        ({"constraints": [Waypoint(-1, (0, 0))]}, "time must be finite and not negative"),
        ({"constraints": [Waypoint(1, (0, float("nan")))]}, "must be finite"),
        ({"constraints": [Trajectory([1, 1], [(0, 0), (1, 1)])]}, "times must rise"),
        ({"constraints": [Trajectory([1, 2], [(0, 0)])]}, r"shape \[2, 2\]"),
        ({"constraints": [Keyframe(1, "pose")]}, "needs a Pose"),
        ({"constraints": [JointTarget(1, "Tail", (0, 0, 0))]}, "unknown joint 'Tail'.*LeftHand"),
        ({"constraints": [JointTarget(1, "Head", None, (0, 0, 0, 0))]}, "non-zero quaternion"),
    ],
)
def test_bad_arguments_name_the_cause(model, arguments, cause):
    with pytest.raises(ArdyError, match=cause):
        model.generate(**{"prompt": "walk", **arguments})


def test_sampling_a_stored_prompt_imports_nothing_heavy():
    script = "import sys, ardy_rt; ardy_rt.load(backend='cpu').generate('walk'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "ardy_rt._core" in modules
    assert not {"torch", "scipy", "onnxruntime", "huggingface_hub", "ardy_train"} & set(modules)


def test_none_leaves_clean_up_and_routes_on(model):
    goal = [ardy_rt.Waypoint(2.5, (1, 2))]
    default = model.generate("walk", 3, seed=0, constraints=goal)
    unset = model.generate("walk", 3, seed=0, constraints=goal, cleanup=None, route=None)
    np.testing.assert_array_equal(unset.positions, default.positions)
