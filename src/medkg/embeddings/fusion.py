"""Turning what an entity carries into views of the embedding's width."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d, relu

from medkg.embeddings.similarities import dot

_HIDDEN = 512
_STATISTICS_ROWS = 20_000


@dataclass(frozen=True)
class Features:
    """One modality, encoded: entity i has `vectors[rows[i]]`, or none where `rows[i]` is -1."""

    rows: Tensor
    vectors: Tensor

    def to(self, device: torch.device) -> "Features":
        return Features(self.rows.to(device), self.vectors.to(device))


class Pooling(nn.Module):
    """KG-MRI's view: the encoder's vector, average-pooled."""

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        self.dimension = dimension

    def fit(self, vectors: Tensor) -> None:
        """It has nothing to learn."""

    def forward(self, vectors: Tensor) -> Tensor:
        return adaptive_avg_pool1d(vectors.float(), self.dimension)


class Projection(nn.Module):
    """A learned view: one hidden layer on the centred and scaled vector."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))
        self.hidden = nn.Parameter(torch.randn(_HIDDEN, width) * width**-0.5)
        self.bias = nn.Parameter(torch.full((_HIDDEN,), 0.1))  # so the mean has a view too
        self.output = nn.Parameter(torch.randn(dimension, _HIDDEN) * _HIDDEN**-0.5)

    def fit(self, vectors: Tensor) -> None:
        sample = vectors[:: len(vectors) // _STATISTICS_ROWS + 1].float()
        self.mean.copy_(sample.mean(0))
        spread = (sample - self.mean).square().mean().sqrt()
        self.scale.copy_(1 / spread if spread > 1e-6 else torch.ones(()))

    def forward(self, vectors: Tensor) -> Tensor:
        centred = (vectors - self.mean).mul_(self.scale)
        return dot(relu(dot(centred, self.hidden) + self.bias), self.output) * 0.05
