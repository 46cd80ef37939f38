"""Defines the interface of a frozen encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float16]


class Encoder(ABC):
    """An encoder turns one modality's content into vectors, and is never trained."""

    name: str
    chunk = 2048  # the number of contents encoded between writes to the cache

    @property
    @abstractmethod
    def revision(self) -> str:
        """A text that changes whenever the same content would get another vector."""

    @abstractmethod
    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        """Return a vector for each content, or None for one that cannot be encoded."""
