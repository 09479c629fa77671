"""PyTorch as a peer: eager, and under torch.compile."""

import copy
from collections.abc import Callable

import torch
import torch._inductor.config

from contest.work import Call, Contender, Part, Tensors, Work, run_calls

# C++, not Python, calls the kernels.
_CPU_OPTIONS: dict[str, str | int | bool] = {"cpp_wrapper": True}
# CUDA graphs, as in the mode "reduce-overhead".
_GPU_OPTIONS: dict[str, str | int | bool] = {"triton.cudagraphs": True}


def _moved(tensors: Tensors, device: str) -> Tensors:
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def torch_peer(work: Work, device: str, compiled: bool) -> Contender:
    """It uses as many threads as PyTorch has been given. On a GPU the noise goes up, and the motion comes down."""
    calls, given = work.calls, _moved(work.given, device)
    if device != "cpu":
        calls = [Call(part.to(device), _moved(constants, device)) for part, constants in copy.deepcopy(calls)]
    stand_ins: dict[Part, Callable[..., object]] = {}
    if compiled:
        torch.compiler.reset()
        # Weights become constants, packed once. As one of `options`, the tracer would not see this.
        torch._inductor.config.freezing = True
        options = _CPU_OPTIONS if device == "cpu" else _GPU_OPTIONS
        for part, _ in calls:
            stand_ins[part] = torch.compile(part, fullgraph=True, dynamic=False, options=dict(options))

    def run() -> Tensors:
        with torch.no_grad() if compiled else torch.inference_mode():
            if device == "cpu":
                return run_calls(calls, given, stand_ins)
            torch.compiler.cudagraph_mark_step_begin()
            made = run_calls(calls, given | {"noisy": work.given["noisy"].to(device)}, stand_ins)
            return {name: made[name].cpu() for name in ("root", "body")}

    return Contender("torch.compile" if compiled else "eager PyTorch", run, lambda: work.positions(run()))
