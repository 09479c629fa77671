"""Finds a model and its prompts."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ardy_rt.auto import open_best
from ardy_rt.backends import DEFAULT_PRECISION, BackendRequest, open_model
from ardy_rt.backends.family import Family
from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.model import Model
from ardy_rt.models.causal import CausalFamily
from ardy_rt.models.folder import ModelFolder
from ardy_rt.models.sources import Place, folder_of, is_released, locate
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, LLM2VEC
from ardy_rt.text.familiarity import Familiarity
from ardy_rt.text.prompts import Prompts


def load(
    source: StrPath | None = None,
    *,
    backend: str = "auto",
    precision: str | None = None,
    threads: int | None = None,
    prompts: StrPath | None = None,
    checkpoints_dir: StrPath | None = None,
) -> Model:
    """Loads the default model, or `source`: a folder, a Hub id, or one of NVIDIA's short names such as "core".

    `threads` is how many share the work on the host. `prompts` is a prompt bank to consult before the model's own.
    Names are looked up in `checkpoints_dir` (by default $CHECKPOINTS_DIR) if there is one, instead of on the Hub.
    """
    request = BackendRequest(backend, DEFAULT_PRECISION if precision is None else precision, threads)
    bank = None if prompts is None else PromptBank.load(prompts)
    return _open(locate(source, checkpoints_dir), request, bank)


def _open(place: Place, request: BackendRequest, bank: PromptBank | None) -> Model:
    path, banks = folder_of(place), [bank] if bank else []
    family: Family
    if is_released(path):
        # Only these need YAML, which is slow to import.
        from ardy_rt.models.released.checkpoint import Checkpoint
        from ardy_rt.models.released.family import ReleasedFamily

        checkpoint = Checkpoint(path)
        if checkpoint.prompts_path:
            banks.append(PromptBank.load(checkpoint.prompts_path))
        family, encoder, familiarity = ReleasedFamily(checkpoint), ENCODERS[LLM2VEC], None
    else:
        folder = ModelFolder(path, defers_check=True)
        family, encoder, familiarity = CausalFamily(folder), folder.encoder, None
        if not folder.has_actions:
            banks.append(folder.prompts)
            familiarity = Familiarity(folder.prompts, folder.topics)
    reopen = partial(_reopen, place.absolute() if isinstance(place, Path) else place, bank)
    # They need what the core has read. Every backend that `auto` opens shares them.
    text: Prompts | None = None

    def open_on(name: str, chosen: str) -> Model:
        own = replace(request, name=name, precision=chosen)
        native = open_model(family, own)
        nonlocal text
        text = text or Prompts(encoder, native.describe()["text_size"], banks, familiarity, native.actions())
        model = Model(native, text, backend=name, precision=chosen)
        model.reopen = partial(reopen, own)
        return model

    if request.name != "auto":
        return open_on(request.name, request.precision)
    model = open_best(family, open_on, request.precision)
    model.reopen = partial(reopen, request)  # another machine makes its own choice
    return model


def _reopen(place: Place, bank: PromptBank | None, request: BackendRequest, fingerprint: int) -> Model:
    """Unpickles a model."""
    model = _open(place, request, bank)
    if model.native.describe()["fingerprint"] != fingerprint:
        raise ArdyError(
            f"{place or 'the default model'} has other weights or actions here than the model that was pickled"
        )
    return model
