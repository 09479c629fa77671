"""This process's device and precision, and its place among the processes that torchrun starts."""

import gc
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.utils.deterministic
from torch import Tensor, distributed, nn

from ardy_rt import ArdyError
from ardy_rt.backends import usable_cores
from ardy_train.networks.causal.transformer import FeedForward, Layer

Result = TypeVar("Result")

_LONGEST_WAIT = timedelta(hours=2)  # while the leader encodes a large set's captions


def rehearse(work: Callable[[], object], changes: Sequence[Tensor]) -> None:
    """Runs `work`, and undoes what it did to `changes`."""
    saved = [tensor.detach().clone() for tensor in changes]
    work()
    for tensor, before in zip(changes, saved, strict=True):
        tensor.detach().copy_(before)


@dataclass(frozen=True)
class Worker:
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    precision: str = "fp32"
    rank: int = 0
    processes: int = 1

    def __str__(self) -> str:
        plural = "es" if self.processes > 1 else ""
        return f"{self.processes} process{plural} on {self.device.type} in {self.precision}"

    @property
    def leads(self) -> bool:
        """Only the leader touches the run's folder, so machines need not share a disk."""
        return self.rank == 0

    @property
    def cores(self) -> int:
        """Its share of this machine's."""
        return max(usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")), 1)

    def say(self, line: str) -> None:
        if self.leads:
            print(line, flush=True)

    def share(self, total: float) -> int:
        return math.ceil(total / self.processes)

    def own_seed(self, seed: int) -> int:
        return seed * self.processes + self.rank

    def from_leader(self, work: Callable[[], Result]) -> Result:
        """Runs `work` on the leader. Every process gets its result, or its ArdyError."""
        if self.processes == 1:
            return work()
        outcome: list[Any] = [None]
        if self.leads:
            try:
                outcome = [work()]
            except ArdyError as error:
                outcome = [ArdyError(str(error))]
        distributed.broadcast_object_list(outcome)
        if isinstance(outcome[0], ArdyError):
            raise outcome[0]
        return outcome[0]

    def copy_leader(self, network: nn.Module) -> None:
        if self.processes > 1:
            for tensor in network.state_dict().values():
                distributed.broadcast(tensor, 0)

    def average(self, tensors: Sequence[Tensor]) -> None:
        """In place. One message in a fixed order, so that a resumed run rounds as an unbroken one does."""
        if self.processes > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]).div_(self.processes)
            distributed.all_reduce(flat)
            for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(mean.view_as(tensor))

    def placing(self) -> AbstractContextManager[object]:
        """Inside, new tensors are made on the device. That costs time on each call, which the CPU is spared."""
        return nullcontext() if self.device.type == "cpu" else self.device

    def repeated(self, work: Callable[[], Result], changes: Sequence[Tensor] = ()) -> Callable[[], Result]:
        """`work`, which a GPU replays as one CUDA graph: a small network's kernels take less than their launches.

        Its shapes must be fixed, and it may not copy to or from the host. Each replay overwrites the last result.
        `changes` are the tensors that it updates in place.
        """
        if self.device.type == "cpu":
            return work
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        gc.collect()  # an old graph that is freed during the capture would break it
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            rehearse(
                work, changes
            )  # libraries set themselves up in their first run, which cannot be captured
        # Thread-local, since NCCL's watchdog queries the GPU meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = work()

        def replay() -> Result:
            graph.replay()
            return result

        return replay

    @contextmanager
    def mixing_precision(self, network: nn.Module) -> Iterator[None]:
        """Only the residual blocks: bf16 would round joints and paths to millimetres, which the losses resolve."""
        blocks = [module for module in network.modules() if isinstance(module, Layer | FeedForward)]
        with ExitStack() as undo:
            for block in blocks if self.precision == "bf16" else []:
                vars(block)["forward"] = torch.autocast(self.device.type, torch.bfloat16)(block.forward)
                undo.callback(vars(block).pop, "forward")
            yield


def _device(kind: str) -> torch.device:
    if kind == "cpu" or (kind == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index, count = int(os.environ.get("LOCAL_RANK", "0")), torch.cuda.device_count()
    if count == 0:
        raise ArdyError(f"PyTorch {torch.__version__} finds no CUDA device: use --device cpu")
    if index >= count:
        raise ArdyError(f"torchrun started more processes on this machine than its {count} GPUs")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


@contextmanager
def start_worker(device: str = "auto", precision: str | None = None) -> Iterator[Worker]:
    """`device` is auto, cpu or cuda. `precision` is fp32 or bf16; by default bf16 on a GPU that has it."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its results only with this
    chosen = _device(device)
    on_gpu = chosen.type == "cuda"
    has_bf16 = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    precision = precision or ("bf16" if has_bf16 else "fp32")
    with ExitStack() as undo:
        # Even on a CPU, several threads would add up an indexed tensor's gradient in any order.
        undo.callback(torch.use_deterministic_algorithms, torch.are_deterministic_algorithms_enabled())
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        undo.callback(torch.set_flush_denormal, False)
        torch.set_flush_denormal(True)
        if on_gpu and precision == "bf16":
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("high")  # TF32, for the products outside the blocks
        if not distributed.is_available() or not distributed.is_torchelastic_launched():
            yield Worker(chosen, precision)
            return
        distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=_LONGEST_WAIT)
        undo.callback(distributed.destroy_process_group)
        yield Worker(chosen, precision, distributed.get_rank(), distributed.get_world_size())
