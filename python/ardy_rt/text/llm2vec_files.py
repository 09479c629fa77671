"""Where LLM2Vec's weights are. Nothing is downloaded unless the user asks for it by name."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ardy_rt.errors import ArdyError
from ardy_rt.io import hub

FOLDER_VARIABLE = "ARDY_LLM2VEC_DIR"
REPOSITORIES = (
    "meta-llama/Meta-Llama-3-8B-Instruct",
    "McGill-NLP/LLM2Vec-Meta-Llama-3-8B-Instruct-mntp",
    "McGill-NLP/LLM2Vec-Meta-Llama-3-8B-Instruct-mntp-supervised",
)
# Llama's repository holds its weights a second time, as a pickle.
_WANTED = ["*.safetensors", "config.json", "adapter_config.json", "*.index.json", "*token*.json"]
_INSTALL = 'install ardy-rt with the extra "llm2vec"'


class Folders(NamedTuple):
    base: Path
    first_adapter: Path
    second_adapter: Path

    @property
    def tokenizer(self) -> Path:
        """The first adapter's, as in NVIDIA's code, which so leaves none beside Llama's weights."""
        for folder in (self.first_adapter, self.base):
            if (folder / "tokenizer.json").is_file():
                return folder
        raise ArdyError(
            f"LLM2Vec's tokenizer is missing: {self.first_adapter} needs the tokenizer.json of {REPOSITORIES[1]}, "
            "which `ardy-rt embed --download` puts in the Hub's cache"
        )


def _check_libraries() -> None:
    if not all(find_spec(name) for name in ("torch", "transformers", "peft")):
        raise ArdyError(f"LLM2Vec needs torch, transformers and peft: {_INSTALL}")


def installed() -> Folders:
    """Raises an ArdyError that says how to get by without the encoder, if any part of it is missing."""
    if parent := os.environ.get(FOLDER_VARIABLE):
        folders = [Path(parent).expanduser() / name.partition("/")[2] for name in REPOSITORIES]
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise ArdyError(f"{FOLDER_VARIABLE} is set, but there is no folder {missing[0]}")
    else:
        markers = ("config.json", "adapter_config.json", "adapter_config.json")
        cached = map(hub.cached, REPOSITORIES, markers)
        folders = [path.parent for path in cached if path and any(path.parent.glob("*.safetensors"))]
    if len(folders) < len(REPOSITORIES):
        raise ArdyError(
            f"LLM2Vec (16 GB) is not installed. On any machine, {_INSTALL} and run "
            "`ardy-rt embed PROMPT --model core --download -o prompts.safetensors`; "
            "load the model with that file as --prompts or prompts=. With --distil, that file answers any text"
        )
    _check_libraries()
    return Folders(*folders)


def download() -> None:
    _check_libraries()
    if not os.environ.get(FOLDER_VARIABLE):
        for repository in REPOSITORIES:
            hub.fetch_matching(repository, _WANTED)
