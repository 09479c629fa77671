"""The hardware and the software that a figure belongs to, and the memory that a process has needed."""

import platform
import re
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import TypedDict

import psutil

from ardy_rt import _core
from ardy_rt.backends import usable_cores
from ardy_rt.bench.units import counted
from ardy_rt.errors import ArdyError

_PACKAGES = ("ardy-rt", "numpy", "onnxruntime", "torch", "tensorrt-cu13", "tensorrt-rtx-cu13-libs")


class Machine(TypedDict):
    cpu: str
    cores: int  # that this process may use
    memory_bytes: int
    gpu: str | None
    system: str
    busy_cores: float  # how much other programs were using just before


def _linux_fact(file: str, name: str) -> str | None:
    if sys.platform != "linux":
        return None
    found = re.search(rf"^{name}\s*:\s*(.+)", Path("/proc", file).read_text(errors="replace"), re.MULTILINE)
    return found[1] if found else None


def describe_machine() -> Machine:
    """Takes a moment, to see how busy the machine is."""
    gpu = None
    with suppress(ArdyError):
        gpu = _core.current_gpu().name
    return {
        "cpu": _linux_fact("cpuinfo", "model name") or platform.processor() or platform.machine(),
        "cores": usable_cores(),
        "memory_bytes": psutil.virtual_memory().total,
        "gpu": gpu,
        "system": platform.platform(),
        "busy_cores": round(sum(psutil.cpu_percent(0.5, percpu=True)) / 100, 2),
    }


def machine_line(machine: Machine) -> str:
    cores = counted(machine["cores"], "core")
    if machine["busy_cores"] >= 0.3:
        cores += f" ({machine['busy_cores']:.1f} busy with other programs, which slows these figures)"
    parts = [machine["cpu"], cores, f"{machine['memory_bytes'] / 2**30:.0f} GiB", machine["gpu"]]
    return ", ".join(part for part in parts if part)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    # On Linux, getrusage would include the peak of the parent process.
    if kilobytes := _linux_fact("self/status", "VmHWM"):
        return 1024 * int(kilobytes.split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # macOS counts bytes
