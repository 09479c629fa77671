import copy
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, Rig, Terrain, Waypoint
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from sample_rigs import write_character


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_a_spawned_process_has_the_same_model_from_any_folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEFAULT_MODEL, "ours")
    PromptBank(MINILM, ["zoom"], model.actions["run"].code[None]).save("bank.safetensors")
    own = ardy_rt.load("ours", backend="cpu", precision="int8", threads=1, prompts="bank.safetensors")
    (tmp_path / "bank.safetensors").unlink()
    monkeypatch.chdir(tmp_path.parent)
    job = partial(own.generate, "zoom", 1, seed=3, terrain=Terrain([[0, 0], [1, 1]], 5))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        np.testing.assert_array_equal(pool.submit(job).result().positions, job().positions)
        with pytest.raises(ArdyError, match="duration must be at least one frame"):
            pool.submit(own.generate, "run", 0).result()


def test_a_pickle_holds_settings_and_no_weights(monkeypatch):
    pickles = [pickle.dumps(ardy_rt.load(**settings)) for settings in ({}, {"backend": "cpu", "threads": 3})]
    assert max(map(len, pickles)) < 1000
    requests, open_model = [], ardy_rt.loading.open_model
    monkeypatch.setattr(
        "ardy_rt.loading.open_model", lambda *given: requests.append(given[1]) or open_model(*given)
    )
    automatic, chosen = map(pickle.loads, pickles)
    assert [request.threads for request in requests] == [None, 3]
    assert (type(automatic), type(chosen)) == (type(ardy_rt.load()), ardy_rt.Model)
    assert copy.deepcopy(chosen) is copy.copy(chosen) is chosen


@pytest.mark.parametrize("name", ["someone/ours", "core"])
def test_a_model_from_the_hub_is_fetched_again_by_name(
    name, tiny_folder, small_checkpoint, tmp_path, monkeypatch
):
    def hub_cached_in(cache):
        folder = shutil.copytree(small_checkpoint if name == "core" else tiny_folder, tmp_path / cache)
        monkeypatch.setattr("ardy_rt.io.hub.fetch", lambda _, file, *__: folder / file)
        return folder

    monkeypatch.delenv("CHECKPOINTS_DIR", raising=False)
    first = hub_cached_in("one machine")
    own = ardy_rt.load(name, backend="cpu")
    shutil.rmtree(first)
    hub_cached_in("another")
    np.testing.assert_array_equal(*(each.generate(None, 1, seed=0).positions for each in (own, again(own))))


def test_a_folder_that_holds_another_model_by_then_is_refused(tiny_folder, tmp_path):
    pickled = pickle.dumps(ardy_rt.load(shutil.copytree(tiny_folder, tmp_path / "ours")))
    shutil.copytree(DEFAULT_MODEL, tmp_path / "ours", dirs_exist_ok=True)
    with pytest.raises(ArdyError, match="ours has other weights or actions here"):
        pickle.loads(pickled)


def test_a_motion_keeps_its_rig_its_terrain_and_its_constraints(model, tmp_path):
    rig, other = (Rig.load(write_character(tmp_path, name)) for name in ("mixamo.glb", "vroid.glb"))
    options = {"terrain": Terrain([[0, 0], [1, 2]], 5, lean=1), "constraints": [Waypoint(2, (0, 2), 1)]}
    motion = model.generate([(0, "walk"), (2, "jump")], 5, seed=0, rig=rig, **options)
    copied = again(motion)
    assert (copied.text, copied.events) == (motion.text, motion.events) != (motion.text, [])
    assert copied.constraint_errors[0].worst == motion.constraint_errors[0].worst
    np.testing.assert_array_equal(copied.retarget(other).positions, motion.retarget(other).positions)
    for name, each in (("a.glb", motion), ("b.glb", copied)):
        each.save(tmp_path / name)
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()


def test_a_sample_pickles_without_the_others(model):
    sizes = [len(pickle.dumps(model.generate("walk", 1, num_samples=count)[0])) for count in (1, 20)]
    assert sizes[1] < 1.1 * sizes[0]
