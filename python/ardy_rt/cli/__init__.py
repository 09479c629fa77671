"""The `ardy-rt` command. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import io
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

from ardy_rt.errors import ArdyError

_COMMANDS = {
    "generate": "turn a prompt into an animation file",
    "actions": "list what a model can do, or see what it makes of a prompt",
    "retarget": "put a motion on your own character",
    "demo": "direct a live character and a crowd in the browser",
    "train": "train or fine-tune a model on motion files and captions",
    "eval": "measure a model's motion beside real motion",
    "bench": "measure latency, capacity and memory on this machine",
    "export": "turn a training run into a model folder, or build TensorRT engines",
    "info": "show which backends this machine can run",
    "embed": "encode prompts into a prompt bank",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # Before Python 3.14, argparse takes -1e3 and -5. for options.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ardy-rt: error: {message} (see `{self.prog} --help`)\n")


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    from tqdm import tqdm

    # Unlike print, this first clears any progress bar from the line.
    tqdm.write(f"ardy-rt: warning: {' '.join(str(message).splitlines())}", file=sys.stderr)


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind as Ctrl-C does, which removes temporary files, and only then end the process."""
    received = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        from multiprocessing import active_children

        received.append(number)
        for child in active_children():
            child.terminate()
        if callable(handler := signal.getsignal(signal.SIGINT)):
            handler(number, frame)
        elif handler == signal.SIG_IGN:  # as in a shell's background job
            raise KeyboardInterrupt
        else:  # The command has nothing to tidy.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in signal.Signals if is_main and each.name in ("SIGTERM", "SIGHUP")]
    numbers = [each for each in numbers if signal.getsignal(each) == signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.stdout.flush()
            signal.raise_signal(received[0])


def main(argv: Sequence[str] | None = None) -> int:
    # On Windows a pipe or a file takes the ANSI code page, which may lack letters of a name or a prompt.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="ardy-rt", description="Real-time human motion from text and constraints.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    argv = sys.argv[1:] if argv is None else argv
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in argv:  # Importing the others would only delay it.
            module = import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        with _tidy_termination(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            arguments.run(arguments)
            sys.stdout.flush()
    except ArdyError as error:
        print(f"ardy-rt: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except MemoryError:
        print("ardy-rt: error: there is not enough memory", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # As in `ardy-rt actions | head`. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
