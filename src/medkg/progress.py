"""How long calls report what they are doing, as they never print."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: float = 0, total: float | None = None, /) -> None:
        """`done` of `total` units of `step` are finished; `total` is None if unknown."""


def silent(step: str, done: float = 0, total: float | None = None, /) -> None:
    """The default callback."""


@contextmanager
def timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    """Add the time that the block takes to `seconds[step]`."""
    start = time.perf_counter()
    yield
    seconds[step] = round(seconds.get(step, 0) + time.perf_counter() - start, 3)
