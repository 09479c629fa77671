"""Finds a model and its prompts."""

from dataclasses import replace

from ardy_rt.auto import open_best
from ardy_rt.backends import DEFAULT_PRECISION, BackendRequest, open_model
from ardy_rt.backends.family import Family
from ardy_rt.checks import StrPath
from ardy_rt.model import Model
from ardy_rt.models.causal import CausalFamily
from ardy_rt.models.folder import ModelFolder
from ardy_rt.models.released.checkpoint import Checkpoint
from ardy_rt.models.released.family import ReleasedFamily
from ardy_rt.models.sources import find_model, is_released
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
    banks = [] if prompts is None else [PromptBank.load(prompts)]
    path = find_model(source, checkpoints_dir)
    family: Family
    if is_released(path):
        checkpoint = Checkpoint(path)
        if checkpoint.prompts_path:
            banks.append(PromptBank.load(checkpoint.prompts_path))
        family, encoder, familiarity = ReleasedFamily(checkpoint), ENCODERS[LLM2VEC], None
    else:
        folder = ModelFolder(path)
        family, encoder, familiarity = CausalFamily(folder), folder.encoder, None
        if not folder.has_actions:
            banks.append(folder.prompts)
            familiarity = Familiarity(folder.prompts, folder.topics)
    # They need what the core has read. Every backend that `auto` opens shares them.
    text: Prompts | None = None

    def open_on(name: str, chosen: str) -> Model:
        native = open_model(family, replace(request, name=name, precision=chosen))
        nonlocal text
        text = text or Prompts(encoder, native.describe()["text_size"], banks, familiarity, native.actions())
        return Model(native, text, backend=name, precision=chosen)

    if backend == "auto":
        return open_best(family, open_on, request.precision)
    return open_on(backend, request.precision)
