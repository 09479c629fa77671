import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, JointTarget, Waypoint
from ardy_rt.backends.onnxruntime_runner import OnnxRuntimeRunner

DT = 1 / 30
COMMANDS = [
    lambda member: member.set_prompt("run"),
    lambda member: member.steer((1.0, -0.5), facing=0.5),
    lambda member: member.add(Waypoint(member.time + 1.5, (1, 2))),
    lambda member: member.add(JointTarget(member.time + 1, "RightHand", (0, 1.4, 1.5))),
    lambda member: member.teleport((3, 3), 1.0),
]


def test_a_member_moves_exactly_as_it_does_alone(model):
    def command(member, index, step):
        if step == 10 + index % 7:
            COMMANDS[index % len(COMMANDS)](member)

    with model.crowd(30, "walk", seed=100, realtime=False) as crowd:
        together = []
        for step in range(70):
            for index, member in enumerate(crowd):
                command(member, index, step)
            together.append(crowd.advance(DT).positions)
    assert np.shape(together) == (70, 30, 22, 3)
    for index in (0, 1, 2, 3, 29):
        with model.stream("walk", seed=100 + index, realtime=False) as stream:
            for step in range(70):
                command(stream, index, step)
                np.testing.assert_array_equal(stream.advance(DT).positions, together[step][index])


@pytest.mark.parametrize("realtime", [True, False])
def test_members_join_and_leave(model, realtime):
    places = [(0, 0), (10, 0), (20, 0)]
    with model.crowd(
        3, "stand still", positions=places, headings=[0, 1, 2], capacity=3, realtime=realtime
    ) as crowd:
        np.testing.assert_allclose(crowd.advance(0).heading, [0, 1, 2], atol=1e-5)
        with pytest.raises(ArdyError, match="crowd is full"):
            crowd.add()
        for newcomer in range(5):
            leaver = crowd[1]
            crowd.remove(leaver)
            crowd.add("walk", position=(30 + newcomer, 0))
        poses = crowd.advance(0)
        assert len(crowd) == len(poses) == 3
        np.testing.assert_allclose(poses.positions[:, 0, 0], [0, 33, 34], atol=1e-4)
        with pytest.raises(ArdyError, match="has left"):
            leaver.set_prompt("run")
        with pytest.raises(ArdyError, match="not a member"):
            crowd.remove(leaver)


def test_a_newcomer_in_a_used_place_starts_afresh_on_the_crowds_clock(model):
    with model.crowd(1, "run", seed=7, capacity=1, realtime=False) as crowd:
        crowd.advance(3.02)
        crowd.remove(crowd[0])
        assert crowd.advance(1.0).positions.shape == (0, 22, 3)
        newcomer = crowd.add("walk")
        newcomer.add(Waypoint(crowd.time + 2, (1, 2)))
        arrived = crowd.advance(2.0)[0]
    alone = model.generate("walk", 3, seed=8, constraints=[Waypoint(2, (1, 2))])
    np.testing.assert_allclose(arrived.positions, alone.positions[40], atol=1e-3)


@pytest.mark.parametrize("realtime", [True, False])
def test_members_that_threads_add_get_their_own_seeds_and_rows(model, realtime):
    def add(x):
        together.wait(20)
        return crowd.add(position=(x, 0))

    together = threading.Barrier(4)
    with model.crowd(0, "dance", seed=0, realtime=realtime) as crowd, ThreadPoolExecutor(4) as pool:
        members = list(pool.map(add, range(16)))
        poses = crowd.advance(0)
        assert [round(poses[crowd.index(member)].positions[0, 0]) for member in members] == list(range(16))
    for seed, pose in enumerate(poses):
        np.testing.assert_allclose(
            pose.rotations, model.generate("dance", 1, seed=seed).rotations[0], atol=1e-4
        )


def crowd_with_hook(monkeypatch, hook):
    """An empty crowd in real time, whose worker calls `hook` before each graph."""
    bind, hooks = OnnxRuntimeRunner.bind, []

    def bind_hooked(*arguments):
        run = bind(*arguments)
        return lambda: [each() for each in (*hooks, run)]

    monkeypatch.setattr(OnnxRuntimeRunner, "bind", bind_hooked)
    crowd = ardy_rt.load(backend="onnxruntime").crowd(0, "walk")
    hooks.append(hook)
    return crowd


def test_a_python_error_on_the_worker_is_raised_by_every_later_call(monkeypatch):
    with crowd_with_hook(monkeypatch, lambda: 1 / 0) as crowd:
        for call in 2 * [crowd.add, lambda: crowd.advance(0)]:
            with pytest.raises(ZeroDivisionError):
                call()


def test_a_crowd_plays_on_while_a_newcomer_is_generated(monkeypatch):
    entered, release = threading.Event(), threading.Event()

    def hold_up():
        entered.set()
        assert release.wait(20)

    with crowd_with_hook(monkeypatch, hold_up) as crowd, ThreadPoolExecutor(1) as pool:
        newcomer = pool.submit(crowd.add, position=(5, 0))
        assert entered.wait(20)
        assert len(crowd.advance(1)) == 0
        release.set()
        assert newcomer.result().underruns == 0
        assert crowd.advance(0).positions[0, 0, 0] == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"count": -1}, "size must be from 0"),
        ({"count": 10**6}, "size must be from 0 to 100000"),
        ({"count": 2, "capacity": 1}, "capacity must be from 2"),
        ({"count": 2, "positions": [(0, 0)]}, r"positions .* shape \[2, 2\]"),
        ({"count": 2, "steps": 0}, "steps must be from 1"),
    ],
)
def test_bad_arguments_name_the_cause(model, arguments, cause):
    with pytest.raises(ArdyError, match=cause):
        model.crowd(**arguments)


def test_an_interrupted_add_leaves_no_member_behind(model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with model.crowd(1, "walk", realtime=False) as crowd:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(ardy_rt.Member, "__init__", interrupt)
            crowd.add()
        crowd.add(position=(5, 0)).teleport((9, 0))
        assert [round(x) for x in crowd.advance(0).positions[:, 0, 0]] == [0, 9]


@pytest.mark.parametrize("facings", [None, [0.5, -1, 2], [(1, 0), (0, 0), (-1, -1)]])
def test_steering_everyone_at_once_equals_steering_each(model, facings):
    velocities = [(1, 0), (0, -2), (0, 0)]
    with (
        model.crowd(3, "walk", seed=0, realtime=False) as at_once,
        model.crowd(3, "walk", seed=0, realtime=False) as each,
    ):
        at_once.steer(velocities, facings)
        for index, member in enumerate(each):
            member.steer(velocities[index], facings and facings[index])
        with pytest.raises(ArdyError, match=r"velocities \(x, z\) must be numbers of shape \[3, 2\]"):
            at_once.steer(velocities[:2])
        np.testing.assert_array_equal(at_once.advance(1).positions, each.advance(1).positions)
        at_once.steer(None)
        for member in each:
            member.steer(None)
        np.testing.assert_array_equal(at_once.advance(1).positions, each.advance(1).positions)


def test_threads_that_share_a_large_crowd_change_no_pose(tiny_folder):
    def played(threads):
        model = ardy_rt.load(tiny_folder, backend="cpu", threads=threads)
        with model.crowd(600, seed=0, realtime=False) as crowd:
            crowd.advance(0.2)
            crowd.steer(np.random.default_rng(0).normal(size=(600, 2)))
            poses = crowd.advance(0.43)
        return poses.positions, poses.contacts, poses.heading

    np.testing.assert_equal(played(3), played(1))


@pytest.mark.parametrize("rows", [[2], 2, [False, False, True], np.array([False, False, True])])
def test_rows_are_indices_or_a_mask(model, rows):
    with model.crowd(3, "walk", realtime=False) as crowd:
        crowd.set_prompts("run", rows)
        crowd.advance(1)
        assert [member.text for member in crowd] == ["walk", "walk", "run"]
