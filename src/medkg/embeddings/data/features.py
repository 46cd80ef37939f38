"""Holds the encoded content of entities."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Features:
    """The encoded features of one modality.

    Entity i has `vectors[rows[i]]`, or no features where `rows[i]` is -1.
    """

    rows: Tensor
    vectors: Tensor

    def to(self, device: torch.device) -> "Features":
        return Features(self.rows.to(device), self.vectors.to(device))


def entities_with_features(features: Mapping[str, Features], count: int) -> NDArray[np.bool_]:
    """Mark which of the first `count` entities have features in any modality."""
    having = [(encoded.rows[:count] >= 0).cpu().numpy() for encoded in features.values()]
    return np.asarray(np.any([np.zeros(count, bool), *having], 0))
