"""ONNX Runtime as a peer: fixed shapes, every graph optimisation, and buffers that are bound once."""

from pathlib import Path

import numpy as np
import onnxruntime
import torch

from contest.onnx_files import onnx_file
from contest.work import Call, Contender, Fused, Tensors, Work


def _session(path: Path, threads: int, alone: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    # Threads spin within a run. Between runs they would spin against those of the next session.
    options.add_session_config_entry("session.force_spinning_stop", "0" if alone else "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def onnx_peer(work: Work, cache: Path, threads: int, precision: str) -> Contender:
    """Small work is one graph. In large work the steps share one, since each copy would pack its own weights."""
    calls = [Call(Fused(work.calls, list(work.given)), {})] if work.fusible else work.calls
    tensors, sessions, bound = dict(work.given), {}, []
    for part, constants in calls:
        tensors |= constants
        if part not in sessions:
            path = onnx_file(cache, work, part, [tensors[name] for name in part.inputs], precision)
            sessions[part] = _session(path, threads, alone=len(calls) == 1)
        session = sessions[part]
        binding = session.io_binding()
        inputs = {each.name: tensors[each.name] for each in session.get_inputs()}
        outputs = {each.name: torch.zeros(each.shape) for each in session.get_outputs()}
        for bind, buffers in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
            for name, tensor in buffers.items():
                assert tensor.is_contiguous()
                bind(name, "cpu", 0, np.float32, tensor.shape, tensor.data_ptr())
        tensors |= zip(part.outputs, outputs.values(), strict=True)
        bound.append((session, binding, outputs))  # a binding does not keep its buffers alive

    def run() -> Tensors:
        for session, binding, _ in bound:
            session.run_with_iobinding(binding)
        return tensors

    return Contender("ONNX Runtime", run, lambda: work.positions(run()), precision)
