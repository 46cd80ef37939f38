"""Holds the encoded content of entities."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Features:
    """One modality, encoded: entity i has `vectors[rows[i]]`, or none where `rows[i]` is -1."""

    rows: Tensor
    vectors: Tensor

    def to(self, device: torch.device) -> "Features":
        return Features(self.rows.to(device), self.vectors.to(device))


def has_content(features: Mapping[str, Features], count: int) -> NDArray[np.bool_]:
    """Of the first `count` entities."""
    having = [(encoded.rows[:count] >= 0).cpu().numpy() for encoded in features.values()]
    return np.asarray(np.any([np.zeros(count, bool), *having], 0))
