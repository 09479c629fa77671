"""Events and foot contacts, through edits and files."""

import json

import numpy as np
import pytest

from ardy_rt import ArdyError, Event, Motion
from ardy_rt.cli import main


@pytest.fixture(scope="module")
def jump(model):
    return model.generate("jump", once=True, seed=0)


def test_an_npz_keeps_events_and_an_older_one_has_none(jump, tmp_path):
    jump.save(path := tmp_path / "jump.npz", rate=30)
    assert [event.name for event in jump.events] == ["start", "takeoff", "land", "end"]
    assert Motion.load(path).events == jump.events
    arrays = dict(np.load(path))
    np.savez(path, **{key: value for key, value in arrays.items() if not key.startswith("event_")})
    assert Motion.load(path).events == []
    for key, value in (("event_times", arrays["event_times"] + 99), ("event_names", np.arange(4))):
        np.savez(path, **arrays | {key: value})
        with pytest.raises(ArdyError, match=key):
            Motion.load(path)


def test_gltf_extras_hold_events_and_contacts(jump, tmp_path):
    assert main(["generate", "jump", "--once", "--seed", "0", "-o", str(tmp_path / "jump.gltf")]) == 0
    extras = json.loads((tmp_path / "jump.gltf").read_text())["animations"][0]["extras"]
    assert [Event(**event) for event in extras["events"]] == jump.events
    times = np.arange(len(jump))[:, None] / jump.fps
    for planted, stretches in zip(jump.contacts.T, extras["footContacts"].values(), strict=True):
        first, last = np.array(stretches).T
        np.testing.assert_array_equal(((times > first - 1e-4) & (times < last + 1e-4)).any(axis=1), planted)


def test_edits_keep_events_on_their_frames(model, jump):
    def heights(motion):
        return [motion.pose_at(e.time).positions[0, 1] for e in motion.events if e.name == "takeoff"]

    (height,) = heights(jump)
    assert heights(jump.trim(0.4)) == pytest.approx([height])
    assert heights(jump.trim(0, 0.4)) == []
    assert heights(jump.join(jump)) == pytest.approx([height] * 2, abs=1e-3)
    assert jump.retarget(jump.skeleton).events == jump.events
    assert model.generate("punch", once=True).mirror().events[1].action == "punch_left"
    loop = model.generate("jump", 3, loop=True, seed=0)
    assert heights(loop.resampled(24)) == pytest.approx(heights(loop), abs=0.02)
    assert heights(loop)
