"""This module defines the callback through which long calls report progress. They never print."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Progress(Protocol):
    """A callback of this type is told which step is running and how far it has come."""

    def __call__(self, step: str, done: float = 0, total: float | None = None, /) -> None:
        """Report that `done` of `total` units of `step` are finished. `total` may be unknown."""


def silent(step: str, done: float = 0, total: float | None = None, /) -> None:
    """Ignore a progress report. This is the default callback."""


@contextmanager
def timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    """Add the time that the block takes to `seconds[step]`."""
    start = time.perf_counter()
    yield
    seconds[step] = round(seconds.get(step, 0) + time.perf_counter() - start, 3)
