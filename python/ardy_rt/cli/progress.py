"""A progress bar for a job that may well be over at once."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ardy_rt.model import Progress

_DELAY = 1  # second


@contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Progress]:
    """Importing tqdm takes longer than a short clip does, so that waits until there is a bar to show."""
    began, bar = time.monotonic(), None
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is not None:
                bar.update(done - bar.n)
            elif time.monotonic() - began > _DELAY:
                from tqdm import tqdm

                shown = tqdm(
                    desc=description, total=total, initial=done, unit=unit, leave=False, disable=None
                )
                bar = stack.enter_context(shown)

        yield advance
