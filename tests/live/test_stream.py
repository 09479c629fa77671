import copy
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, JointTarget, Trajectory, Waypoint

FRAME = 1 / 20
TOKEN_SIZE = 64


@pytest.fixture
def stream(model):
    with model.stream("walk", seed=0, realtime=False) as stream:
        yield stream


def play(stream, seconds, dt=FRAME):
    """Joint positions [steps, J, 3]."""
    return np.array([stream.advance(dt).positions for _ in range(round(seconds / dt))])


def velocity(positions, dt=FRAME):
    return (positions[-1, 0, ::2] - positions[0, 0, ::2]) / (dt * (len(positions) - 1))


def peak_acceleration(positions):
    return np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).max() / FRAME**2


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_advance_takes_any_number_and_its_results_outlive_the_stream(model):
    with model.stream("walk", seed=0, realtime=False) as stream:
        advance = stream.advance
        poses = [advance(1.0), advance(dt=1.0), advance(1), advance(np.float32(1))]
        with pytest.raises(TypeError):
            advance()
    kept = [pose.positions for pose in poses]
    del stream, poses
    np.testing.assert_allclose(kept, model.generate("walk", 4.5, seed=0).positions[20::20], atol=1e-5)
    with pytest.raises(ArdyError, match="closed"):
        advance(0.1)
    with pytest.raises(TypeError):
        ardy_rt.LivePose()


FIELDS = ("positions", "rotations", "contacts", "heading", "root_delta", "heading_delta")


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda pose: pickle.loads(pickle.dumps(pose, 0))]
)
@pytest.mark.parametrize("alone", [True, False])
def test_poses_can_be_copied_printed_and_refilled(model, duplicate, alone):
    first, second = (
        model.stream("walk", seed=0, realtime=False)
        if alone
        else model.crowd(2, "walk", seed=0, realtime=False)
        for _ in range(2)
    )
    out, kept = first.advance(1), second.advance(1)
    copied, positions = duplicate(out), out.positions
    out.rotations.flags.writeable = False
    assert first.advance(1, out=out) is out
    assert out.positions is positions
    for got, expected in ((out, second.advance(1)), (copied, kept)):
        for name in FIELDS:
            np.testing.assert_array_equal(getattr(got, name), getattr(expected, name))
    assert out.skeleton is model.skeleton
    assert copied.skeleton.names == model.skeleton.names
    assert "22 joints" in repr(copied)


def test_a_stream_stops_where_its_noise_ends(model):
    noise = np.random.default_rng(0).normal(size=(3, 2, TOKEN_SIZE))
    with model.stream("walk", noise=noise, realtime=False) as stream:
        clip = model.generate("walk", 1.2, noise=noise)
        np.testing.assert_allclose(play(stream, 1.15), clip.positions[1:], atol=1e-5)
        with pytest.raises(ArdyError, match=r"noise has run out: its 3 windows last until 1\.15 s"):
            stream.advance(FRAME)
        assert stream.time == pytest.approx(1.15)


def test_commands_use_no_noise_but_that_given(model):
    def take(seed):
        with model.stream("walk", noise=noise, seed=seed, realtime=False) as stream:
            for step in range(23):
                stream.steer((step / 20, 1))
                pose = stream.advance(FRAME)
            return pose.positions

    noise = np.random.default_rng(0).normal(size=(3, 2, TOKEN_SIZE))
    np.testing.assert_array_equal(take(0), take(1))


def test_an_undisturbed_stream_is_the_clip(model):
    options = {"seed": 3, "constraints": [Waypoint(1.5, (0.5, 1.5))], "position": (0.1, 0), "heading": 0.2}
    timeline = [(0, "walk"), (2.15, "run")]  # just before a token, so that no frame is replaced
    clip = model.generate(timeline, 4, **options)
    with model.stream(timeline, realtime=False, **options) as stream:
        first = stream.advance(0).positions
        np.testing.assert_allclose([first, *play(stream, 3.95)], clip.positions, atol=1e-5)


def test_the_same_commands_at_the_same_times_give_the_same_motion_at_any_frame_rate(model):
    def take(dt):
        with model.stream("walk", seed=1, realtime=False) as stream:
            stream.start_recording()
            play(stream, 0.5, dt)
            stream.steer((1, 1))
            play(stream, 1, dt)
            stream.set_prompt("run")
            stream.add(Waypoint(3, (4, 4)))
            play(stream, 2, dt)
            return stream.stop_recording().positions

    np.testing.assert_array_equal(take(1 / 60), take(0.5))


def test_commands_within_a_frame_merge_and_unchanged_ones_do_nothing(model):
    def take(noisy):
        with model.stream("walk", seed=1, realtime=False) as stream:
            play(stream, 0.5)
            if noisy:
                stream.set_prompt("jump")
                stream.advance(0)
            stream.set_prompt("run")
            stream.steer((0, 3))
            play(stream, 0.35)
            if noisy:
                stream.set_prompt("Run.")
                stream.steer((0, 3))
                stream.clear()
            return play(stream, 1)

    np.testing.assert_array_equal(take(True), take(False))


def test_poses_between_frames_are_interpolated_and_root_deltas_add_up(stream):
    start = stream.advance(0)
    poses = [stream.advance(1 / 144) for _ in range(288)]
    assert stream.time == pytest.approx(2)
    np.testing.assert_allclose(
        sum(pose.root_delta for pose in poses), poses[-1].positions[0] - start.positions[0], atol=1e-4
    )
    assert sum(pose.heading_delta for pose in poses) == pytest.approx(
        poses[-1].heading - start.heading, abs=1e-4
    )
    steps = np.array([pose.root_delta[2] for pose in poses])
    assert 0.5 < steps.min() * 144 < steps.max() * 144 < 2
    assert np.any([pose.contacts for pose in poses], axis=0).all()


@pytest.mark.parametrize(
    ("wanted", "facing", "heading"),
    [((1.2, 0), None, np.pi / 2), ((0, -1), 0.0, 0), ((1, 0), (0, 1), 0), ((0, 0), -2.0, -2)],
)
def test_velocity_and_facing_are_steered_apart(stream, wanted, facing, heading):
    play(stream, 1)
    stream.steer(wanted, facing)
    play(stream, 1.5)
    poses = [stream.advance(FRAME) for _ in range(30)]
    np.testing.assert_allclose(velocity(np.array([pose.positions for pose in poses])), wanted, atol=0.12)
    assert np.mean([pose.heading for pose in poses]) == pytest.approx(heading, abs=0.2)


def test_a_waypoint_takes_over_from_the_stick_and_hands_back(stream):
    stream.steer((0, 1.2))
    stream.add(Waypoint(2, (2, 1)))
    np.testing.assert_allclose(play(stream, 2)[-1, 0, ::2], (2, 1), atol=0.03)
    np.testing.assert_allclose(velocity(play(stream, 2)[20:]), (0, 1.2), atol=0.12)


def test_a_constraint_over_ten_seconds_ahead_waits_its_turn(model):
    with model.stream("walk", seed=0, realtime=False, constraints=[Waypoint(14, (5, 12))]) as stream:
        played = play(stream, 14)
    np.testing.assert_allclose(played[:59], model.generate("walk", 3, seed=0).positions[1:], atol=1e-5)
    np.testing.assert_allclose(played[-1, 0, ::2], (5, 12), atol=0.03)


def test_adding_a_constraint_does_not_look_at_all_the_others(stream, monkeypatch):
    pending, seen = stream._pending_goals, []
    monkeypatch.setattr(stream, "_pending_goals", lambda: seen.append(len(stream._goals)) or pending())
    for second in range(1, 501):
        stream.add(Waypoint(second, (0, second)))
    assert 0 < sum(seen) < 2 * 500


def test_clear_drops_constraints(stream):
    stream.add(Waypoint(4, (0, -4)))
    stream.clear()
    assert play(stream, 4)[-1, 0, 2] > 3


@pytest.mark.parametrize("delay", range(4))
def test_a_replan_does_not_pop(model, delay):
    apart = [model.generate(prompt, 4, seed=0).positions for prompt in ("walk", "crouch")]
    with model.stream("walk", seed=0, realtime=False) as stream:
        before = play(stream, 1 + delay * FRAME)
        stream.set_prompt("crouch")
        joined = np.concatenate([before[-2:], play(stream, 1)])
    assert peak_acceleration(joined) < 1.5 * max(map(peak_acceleration, apart))


def test_a_teleport_moves_the_stride_rigidly_and_is_not_root_motion(model, stream):
    with model.stream("walk", seed=0, realtime=False) as stayed:
        expected = play(stayed, 2)[19:]
    play(stream, 0.95)
    here = stream.advance(FRAME)
    stream.teleport((100, 200), here.heading + np.pi / 2)
    stream.correct_root((1, -2))
    moved = stream.advance(0)
    assert np.linalg.norm(moved.root_delta) < 1e-4
    local = expected - here.positions[0] * (1, 0, 1)
    wanted = local[..., ::-1] * (1, 1, -1) + (101, 0, 198)
    np.testing.assert_allclose([moved.positions, *play(stream, 1)], wanted, atol=1e-3)


def test_constraints_and_the_stick_stay_in_world_space_after_a_teleport(stream):
    stream.add(JointTarget(3, "LeftHand", (3.2, 1.3, 1.0)))
    play(stream, 0.5)
    stream.teleport((1, 0), 1.0)
    np.testing.assert_allclose(play(stream, 2.5)[-1, 9], (3.2, 1.3, 1.0), atol=0.03)
    stream.steer((-1, 0))
    stream.teleport((0, 0), -2.0)
    np.testing.assert_allclose(velocity(play(stream, 3)[30:]), (-1, 0), atol=0.12)


def test_ten_kilometres_out_the_motion_is_the_same(model):
    def take(origin):
        with model.stream("walk", seed=0, realtime=False, position=origin) as stream:
            stream.add(Trajectory([0, 2], np.array([(0, 0), (1, 2)]) + origin))
            poses = [stream.advance(1 / 60) for _ in range(120)]
        return np.array([[*pose.rotations.ravel(), *pose.root_delta] for pose in poses])

    np.testing.assert_allclose(take((1e4, -1e4)), take((0, 0)), atol=1e-4)


def test_a_recording_holds_what_was_played_and_can_be_continued(model, stream):
    play(stream, 1)
    stream.start_recording()
    stream.add(Waypoint(2.5, (0.5, 3)))
    stream.set_prompt("walk slowly")
    played = play(stream, 2)
    motion = stream.stop_recording()
    np.testing.assert_allclose(motion.positions[1:], played, atol=1e-5)
    assert motion.text == "walk; walk slowly"
    assert motion.constraint_errors == [pytest.approx(0, abs=0.03)]
    with model.stream("walk slowly", seed=0, start=motion, realtime=False) as continued:
        assert np.linalg.norm(continued.advance(0).positions - played[-1], axis=-1).mean() < 0.1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (lambda stream: stream.advance(float("nan")), "dt must be"),
        (lambda stream: stream.advance(-0.1), "dt must be from 0"),
        (lambda stream: stream.advance(0.1, out=np.zeros(3)), "out must be what an earlier advance returned"),
        (lambda stream: stream.advance("soon"), "dt must be a number"),
        (lambda stream: stream.steer((float("inf"), 0)), "velocity .* must be finite"),
        (lambda stream: stream.steer((1, 0), float("nan")), "facing must be finite"),
        (lambda stream: stream.steer(None, 1.0), "a facing needs a velocity"),
        (lambda stream: stream.set_prompt(np.full(384, np.nan)), "must be finite"),
        (lambda stream: stream.add(Waypoint(5, (9, 9)), Waypoint(0.5, (0, 0))), "in the past"),
        (lambda stream: stream.add(JointTarget(2, "Tail", (0, 0, 0))), "unknown joint 'Tail'"),
        (lambda stream: stream.teleport((0, float("nan"))), "must be finite"),
        (lambda stream: stream.correct_root((1e300, 0)), "must be finite, and within"),
        (lambda stream: stream.stop_recording(), "nothing is being recorded"),
    ],
)
def test_a_bad_command_names_its_cause_and_changes_nothing(model, stream, command, cause):
    play(stream, 1)
    with pytest.raises(ArdyError, match=cause):
        command(stream)
    np.testing.assert_allclose(
        play(stream, 1), model.generate("walk", 2.05, seed=0).positions[21:], atol=1e-5
    )


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [(Trajectory([], np.empty((0, 2))), "at least one time"), (Waypoint(-1, (0, 1)), "not negative")],
)
def test_a_stream_refuses_the_constraints_that_a_clip_refuses(model, constraint, cause):
    with pytest.raises(ArdyError, match=cause):
        model.stream("walk", constraints=[constraint])


def test_an_impossible_goal_leaves_a_human_motion(stream):
    stream.add(Waypoint(1, (500, 0)), JointTarget(1.5, "Head", (0, 300, 0)))
    played = play(stream, 4)
    assert np.linalg.norm(np.diff(played[:, 0], axis=0), axis=1).max() < 10 * FRAME
    assert 0.3 < played[:, 0, 1].min() < played[:, 0, 1].max() < 1.6


@pytest.mark.parametrize("realtime", [True, False])
def test_use_after_close_is_an_error(model, realtime):
    stream = model.stream("walk", realtime=realtime)
    stream.close()
    stream.close()
    for use in (lambda: stream.advance(0.1), lambda: stream.set_prompt("a new wording"), stream.clear):
        with pytest.raises(ArdyError, match="closed"):
            use()


def test_outrunning_the_worker_eases_to_a_hold_and_recovers(model):
    with model.stream("run", seed=0) as stream:
        stream.start_recording()
        stream.advance(30)
        assert stream.underruns >= 1

        def moving_again():
            return np.linalg.norm(stream.advance(FRAME).root_delta) > 1.5 * FRAME

        wait_until(moving_again)
        steps = np.linalg.norm(np.diff(stream.stop_recording().root_positions, axis=0), axis=1) / FRAME
    assert steps.min() < 0.01
    assert steps.max() < 6


def test_in_real_time_a_new_prompt_is_encoded_on_another_thread(monkeypatch):
    model = ardy_rt.load(backend="cpu")
    run, release, threads = model.prompts.embed("run"), threading.Event(), []

    def slow_embed(prompt):
        threads.append(threading.current_thread())
        release.wait(60)
        return run

    with model.stream("stand still", seed=0) as stream:
        monkeypatch.setattr(model.prompts, "encode", slow_embed)
        stream.set_prompt("a new wording")
        release.set()
        wait_until(lambda: np.linalg.norm(stream.advance(FRAME).root_delta) > 2 * FRAME)
    assert threads
    assert threading.current_thread() not in threads


def run_script(body):
    script = f"""
import os, signal, sys, threading, time, ardy_rt
signal.signal(signal.SIGINT, signal.default_int_handler)
model = ardy_rt.load(backend="cpu")
{body}
"""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    return subprocess.run(command, capture_output=True, text=True, timeout=50, check=False)


@pytest.mark.parametrize("ending", ["", "os.kill(os.getpid(), signal.SIGINT); time.sleep(60)"])
def test_exit_and_interrupt_do_not_hang_with_streams_open(ending):
    result = run_script(f"""
crowd, stream = model.crowd(20, "run"), model.stream("walk")
crowd.advance(5)
model.prompts.encode = lambda prompt: time.sleep(600)  # a download that has stalled
stream.set_prompt("words that are in no bank")
{ending}
""")
    assert ("KeyboardInterrupt" in result.stderr) if ending else (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "work",
    [
        'model.generate("walk", 600)',
        'model.generate("walk", 600, progress=lambda done, frames: time.sleep(0.2))',
        'model.crowd(50, "walk", realtime=False).advance(60)',
        'ardy_rt.load(backend="cpu")',
    ],
)
def test_a_daemon_thread_at_work_does_not_spoil_the_exit(work):
    result = run_script(f"""
class SlowToGo:
    def __del__(self, sleep=time.sleep): sleep(0.5)
def work():
    while True: {work}
sys.modules["slow"] = SlowToGo()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
""")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_forked_child_exits_and_is_refused_only_the_real_time_stream():
    result = run_script("""
live, blocking = model.stream("walk"), model.stream("walk", realtime=False)
if os.fork() == 0:
    signal.alarm(30)
    print(blocking.advance(1), model.stream("walk").advance(0))
    live.advance(0.1)
print(os.waitstatus_to_exitcode(os.wait()[1]), live.advance(0.1))
""")
    assert "does not survive a fork" in result.stderr
    assert [line[:10] for line in result.stdout.splitlines()] == ["LivePose(2", "1 LivePose"]


def test_a_child_that_is_forked_during_an_add_is_refused_and_does_not_hang():
    result = run_script("""
crowd = model.crowd(1, "walk", capacity=2000)
threading.Thread(target=lambda: [crowd.add() for _ in range(1000)], daemon=True).start()
time.sleep(0.05)
if os.fork() == 0:
    signal.alarm(30)
    crowd.add()
os.wait()
""")
    assert "does not survive a fork" in result.stderr


def test_ctrl_c_stops_a_blocking_advance_and_the_motion_goes_on_from_there(model, sigint):
    with model.crowd(200, "walk", seed=0, realtime=False) as crowd:
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            crowd.advance(60)
        assert crowd.time < 30
        pose, frame = crowd.advance(0.5)[0], round(crowd.time / FRAME)
    np.testing.assert_allclose(pose.positions, model.generate("walk", 31, seed=0).positions[frame], atol=1e-4)
