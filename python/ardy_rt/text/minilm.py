"""Sentence embeddings from all-MiniLM-L6-v2, run by ONNX Runtime."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.hub import fetch

# The ONNX export of sentence-transformers/all-MiniLM-L6-v2, pinned so that embeddings never change under a model.
_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_NOTICE = "downloading the text encoder all-MiniLM-L6-v2 (90 MB). It is kept for next time"
_MAX_TOKENS = 256
_BATCH = 64
_SIZE = 384


class MiniLm:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(str(fetch(_REPOSITORY, "tokenizer.json", _REVISION)))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # A prompt takes milliseconds; a pool of spinning threads would cost a game more than it saves.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            fetch(_REPOSITORY, "onnx/model.onnx", _REVISION, _NOTICE),
            options,
            providers=["CPUExecutionProvider"],
        )

    def encode(self, text: str) -> Floats:
        """The mean over tokens [384], scaled to unit length."""
        return self._means([self._tokenizer.encode(text).ids])[0]  # type: ignore[no-any-return]

    def encode_all(self, texts: Sequence[str]) -> Floats:
        """The embeddings [N, 384]. Texts of one length share a batch, which so needs no padding."""
        tokens, by_length = [self._tokenizer.encode(text).ids for text in texts], defaultdict(list)
        for row, own in enumerate(tokens):
            by_length[len(own)].append(row)
        embeddings = np.empty((len(texts), _SIZE), np.float32)
        for rows in by_length.values():
            for first in range(0, len(rows), _BATCH):
                batch = rows[first : first + _BATCH]
                embeddings[batch] = self._means([tokens[row] for row in batch])
        return embeddings

    def _means(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        means = self._session.run(None, inputs)[0].mean(axis=1)
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)
