"""Finds a model and its prompts."""

from ardy_rt.atomic import StrPath
from ardy_rt.backends import BackendRequest, open_causal, open_model
from ardy_rt.model import Model
from ardy_rt.model_folder import ModelFolder
from ardy_rt.released.checkpoint import Checkpoint
from ardy_rt.released.family import ReleasedFamily
from ardy_rt.sources import find_model, is_released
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

    `threads` is how many the `cpu` backend may use. `prompts` is a prompt bank to consult before the model's own.
    Names are looked up in `checkpoints_dir` (by default $CHECKPOINTS_DIR) if there is one, instead of on the Hub.
    """
    request = BackendRequest(backend, precision, threads)
    banks = [] if prompts is None else [PromptBank.load(prompts)]
    path = find_model(source, checkpoints_dir)
    if is_released(path):
        checkpoint = Checkpoint(path)
        if checkpoint.prompts_path:
            banks.append(PromptBank.load(checkpoint.prompts_path))
        text = Prompts(ENCODERS[LLM2VEC], checkpoint.config.text, banks)
        opened = open_model(ReleasedFamily(checkpoint), request)
    else:
        folder = ModelFolder(path)
        opened = open_causal(folder, request)
        familiarity = Familiarity(folder.prompts, folder.topics)
        text = Prompts(
            folder.encoder, opened.native.describe()["text_size"], [*banks, folder.prompts], familiarity
        )
    return Model(opened.native, text, backend=opened.backend, precision=opened.precision)
