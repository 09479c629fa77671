"""ONNX Runtime as a peer: fixed shapes, its graph optimisations, and buffers that are bound once."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from contest.onnx_files import onnx_file
from contest.work import Call, Contender, Fused, Part, Tensors, Work


class _Sessions:
    """Small work is one graph. In large work the steps share one, since each copy would pack its own weights."""

    def __init__(self, work: Work, cache: Path, threads: int, precision: str) -> None:
        self.calls = [Call(Fused(work.calls, list(work.given)), {})] if work.fusible else work.calls
        self._work, self._cache, self._precision = work, cache, precision
        self._sessions: dict[Part, onnxruntime.InferenceSession] = {}
        self._options = onnxruntime.SessionOptions()
        self._options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        self._options.intra_op_num_threads = threads
        # Threads spin within a run. Between runs they would spin against those of the next session.
        self._options.add_session_config_entry("session.force_spinning_stop", "0" if work.fusible else "1")

    def of(self, part: Part, tensors: Tensors) -> onnxruntime.InferenceSession:
        if part not in self._sessions:
            examples = [tensors[name] for name in part.inputs]
            self._sessions[part] = onnxruntime.InferenceSession(
                onnx_file(self._cache, self._work, part, examples, self._precision),
                self._options,
                providers=["CPUExecutionProvider"],
                # It measured slower: it wraps each product in reshapes, and keeps a bias from fusing with Gelu.
                disabled_optimizers=["MatMulAddFusion"],
            )
        return self._sessions[part]


class _Bound:
    """The calls, bound to `given` and to buffers for everything that they make."""

    def __init__(self, sessions: _Sessions, given: Tensors) -> None:
        self.tensors, self._steps = dict(given), []
        for part, constants in sessions.calls:
            self.tensors |= constants
            session = sessions.of(part, self.tensors)
            binding = session.io_binding()
            inputs = {each.name: self.tensors[each.name] for each in session.get_inputs()}
            outputs = {each.name: torch.zeros(each.shape) for each in session.get_outputs()}
            for bind, buffers in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
                for name, tensor in buffers.items():
                    assert tensor.is_contiguous()
                    bind(name, "cpu", 0, np.float32, tensor.shape, tensor.data_ptr())
            self.tensors |= zip(part.outputs, outputs.values(), strict=True)
            self._steps.append((session, binding, outputs))  # a binding does not keep its buffers alive

    def run(self) -> Tensors:
        for session, binding, _ in self._steps:
            session.run_with_iobinding(binding)
        return self.tensors


def onnx_peer(work: Work, cache: Path, threads: int, precision: str) -> Contender:
    bound = _Bound(_Sessions(work, cache, threads, precision), work.given)
    return Contender("ONNX Runtime", bound.run, lambda: work.positions(bound.run()), precision)


def onnx_peer_in_shares(work: Work, cache: Path, threads: int, share: int) -> Contender:
    """Each thread takes `share` characters at a time through the whole graph, as ardy-rt's threads do."""
    sessions, pool = _Sessions(work, cache, 1, "fp32"), ThreadPoolExecutor(threads)
    shares = [
        _Bound(sessions, {name: tensor[first : first + share] for name, tensor in work.given.items()})
        for first in range(0, len(work.noise), share)
    ]

    def run() -> list[Tensors]:
        return list(pool.map(_Bound.run, shares))

    def joined(made: list[Tensors]) -> Tensors:
        return {name: torch.cat([each[name] for each in made]) for name in work.calls[-1].part.outputs}

    return Contender(f"ONNX Runtime, in shares of {share}", run, lambda: work.positions(joined(run())))
