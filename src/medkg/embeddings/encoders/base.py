"""Defines the interface of a frozen encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float16]


class Encoder(ABC):
    name: str
    chunk = 2048  # contents between commits to the cache

    @property
    @abstractmethod
    def revision(self) -> str:
        """Changes whenever the same content would get another vector."""

    @abstractmethod
    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        """None for content that cannot be encoded."""
