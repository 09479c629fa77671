"""PyTorch as a peer: eager, and under torch.compile."""

import copy
from collections.abc import Callable

import torch
import torch._inductor.config

from contest.work import Call, Contender, Part, Tensors, Work, run_calls

# Frozen weights are constants, packed once. PyTorch cannot cache what it compiles from them.
TORCH_PEERS = {"eager": "eager PyTorch", "compile": "torch.compile", "frozen": "torch.compile, frozen"}


def _moved(tensors: Tensors, device: str) -> Tensors:
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def torch_peer(work: Work, device: str, kind: str) -> Contender:
    """It uses as many threads as PyTorch has been given. On a GPU the noise goes up, and the motion comes down."""
    calls, given = work.calls, _moved(work.given, device)
    if device != "cpu":
        calls = [Call(part.to(device), _moved(constants, device)) for part, constants in copy.deepcopy(calls)]
    stand_ins: dict[Part, Callable[..., object]] = {}
    if kind != "eager":
        # Python calls no kernel: C++ does, or on a GPU a CUDA graph, as in the mode "reduce-overhead".
        launcher = "cpp_wrapper" if device == "cpu" else "triton.cudagraphs"
        options: dict[str, str | int | bool] = {launcher: True, "freezing": kind == "frozen"}
        for part, _ in calls:
            stand_ins[part] = torch.compile(part, fullgraph=True, dynamic=False, options=dict(options))

    def run() -> Tensors:
        with torch.no_grad() if stand_ins else torch.inference_mode():
            if device == "cpu":
                return run_calls(calls, given, stand_ins)
            torch.compiler.cudagraph_mark_step_begin()
            made = run_calls(calls, given | {"noisy": work.given["noisy"].to(device)}, stand_ins)
            return {name: made[name].cpu() for name in ("root", "body")}

    # The first run compiles. The tracer reads this setting, and not the option.
    with torch._inductor.config.patch(freezing=kind == "frozen"):
        run()
    return Contender(TORCH_PEERS[kind], run, lambda: work.positions(run()))
