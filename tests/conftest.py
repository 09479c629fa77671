import os
import shutil
import signal
from pathlib import Path

import pytest

import ardy_rt
from ardy_rt.backends.tensorrt_library import Target, tensorrt
from ardy_rt.models.folder import DEFAULT_MODEL

pytest_plugins = ["strict_skips"]

# PyTorch's spinning threads make small tensors a hundred times slower on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party test data, which is not part of the repository."""
    folder = os.environ.get("ARDY_TEST_DATA")
    if not folder:
        pytest.skip("set ARDY_TEST_DATA to the folder that holds mocap/ and ardy-format/")
    return Path(folder)


@pytest.fixture(scope="session")
def model():
    return ardy_rt.load(backend="cpu")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """A model folder with random weights and awkward sizes."""
    from causal_models import write_tiny_model

    return write_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_export(tiny_folder, tmp_path_factory):
    """The tiny model with its graphs, exported from a training run over a copy of the default model."""
    from ardy_export.export import export_model
    from causal_models import write_run

    folder = shutil.copytree(DEFAULT_MODEL, tmp_path_factory.mktemp("export") / "model")
    (folder / "README.md").write_text("A model card.")
    export_model(write_run(tiny_folder, tmp_path_factory.mktemp("run")), folder, overwrite=True)
    return folder


@pytest.fixture(scope="session")
def studio_folder(model, tmp_path_factory):
    """A few BVH files with their captions."""
    from studio_data import write_studio

    return write_studio(model, tmp_path_factory.mktemp("studio"))


@pytest.fixture(scope="session")
def small_checkpoint(tmp_path_factory):
    """A checkpoint in NVIDIA's layout, with random weights and awkward sizes."""
    from ardy_rt.models.released.random_checkpoint import write_random_checkpoint
    from released_models import small_config

    return write_random_checkpoint(tmp_path_factory.mktemp("checkpoint"), small_config())


@pytest.fixture(scope="session")
def small_soma(tmp_path_factory):
    """Such a checkpoint on SOMA's skeleton, at 30 fps, as a model folder."""
    from ardy_export.released_folder import export_checkpoint
    from ardy_rt.models.released.random_checkpoint import write_random_checkpoint
    from released_models import small_config

    source = write_random_checkpoint(tmp_path_factory.mktemp("soma"), small_config("SOMASkeleton30"))
    export_checkpoint(source, folder := tmp_path_factory.mktemp("exported-soma"))
    return folder


@pytest.fixture(scope="session")
def small_export(small_checkpoint, tmp_path_factory):
    """That checkpoint as a model folder."""
    from ardy_export.released_folder import export_checkpoint

    export_checkpoint(small_checkpoint, folder := tmp_path_factory.mktemp("exported-checkpoint"))
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps graphs and engines out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARDY_CACHE", str(tmp_path_factory.mktemp("ardy-cache")))
        yield


@pytest.fixture(scope="session")
def library():
    """TensorRT-RTX, which builds engines without a GPU."""
    try:
        return tensorrt(Target(89, None))
    except ardy_rt.ArdyError as error:
        pytest.skip(str(error))


@pytest.fixture
def sigint():
    """Sets SIGINT's handler for one test. It starts as Python's own, which a background job lacks."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda handler: signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGINT, before)
