"""The released checkpoints' text encoder: Llama 3 with two LoRA adapters and bidirectional attention."""

import warnings
from typing import Any

import peft
import torch
import transformers
from safetensors import SafetensorError

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.text.llm2vec_files import Folders

_HEADER = "<|start_header_id|>user<|end_header_id|>\n\n"
_END = "<|eot_id|>"
_MOST_TOKENS = 400


def _load_network(folders: Folders) -> Any:
    transformers.logging.set_verbosity_error()  # it would report the language head, which is not needed
    base, report = transformers.LlamaModel.from_pretrained(
        folders.base,
        dtype=torch.bfloat16,
        use_safetensors=True,
        local_files_only=True,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise ValueError(f"{folders.base} lacks the tensor {min(report['missing_keys'])}")
    for adapter in folders[1:]:
        # Without this file, peft would try a pickle and then the Hub.
        (adapter / "adapter_model.safetensors").stat()
    with warnings.catch_warnings():
        # peft only warns of an adapter whose tensors fit no layer, and then it does nothing.
        warnings.filterwarnings("error", ".*missing adapter keys")
        warnings.filterwarnings("ignore", ".*Already found a `peft_config`")
        merged = peft.PeftModel.from_pretrained(base, str(folders.first_adapter)).merge_and_unload()
        return peft.PeftModel.from_pretrained(merged, str(folders.second_adapter)).eval()


class Llm2Vec:
    def __init__(self, folders: Folders) -> None:
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                folders.tokenizer, local_files_only=True
            )
            self._network = _load_network(folders)
        except (OSError, ValueError, RuntimeError, SafetensorError, UserWarning) as error:
            raise ArdyError(f"cannot load LLM2Vec: {' '.join(str(error).split())[:300]}") from error
        # The encoder is not worth failing for on a GPU that cannot hold it.
        needed = 1.1 * sum(weight.nbytes for weight in self._network.parameters())
        self._device = (
            "cuda" if torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > needed else "cpu"
        )
        self._network.to(self._device)
        if torch.equal(self.hidden_states([0, 1])[0], self.hidden_states([0, 2])[0]):
            raise ArdyError(
                f"transformers {transformers.__version__} keeps Llama's attention causal, "
                "which would give wrong embeddings"
            )

    @torch.inference_mode()
    def hidden_states(self, tokens: list[int]) -> torch.Tensor:
        """The last layer's output [len(tokens), 4096]."""
        # A mask with four axes is used as it is, in place of the causal one. This one hides nothing.
        mask = torch.zeros(1, 1, len(tokens), len(tokens), dtype=torch.bfloat16, device=self._device)
        ids = torch.tensor([tokens], device=self._device)
        states: torch.Tensor = self._network(
            input_ids=ids, attention_mask=mask, use_cache=False
        ).last_hidden_state
        return states[0]

    def encode(self, text: str) -> Floats:
        """The mean [4096] over the prompt's own tokens and the end marker."""
        own = len(self._tokenizer(text + _END, add_special_tokens=False).input_ids)
        if own > _MOST_TOKENS:
            raise ArdyError(f"the prompt has {own} tokens; LLM2Vec takes at most {_MOST_TOKENS}")
        states = self.hidden_states(self._tokenizer(_HEADER + text + _END).input_ids)
        return states[-own:].mean(dim=0).float().cpu().numpy()
