"""Turning what an entity carries into views of the embedding's width."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d, relu

from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.sparse_embedding import take

HIDDEN = 512
ROW_MULTIPLE = 64  # oneDNN compiles a kernel for every new shape
_STATISTICS_ROWS = 20_000


@dataclass(frozen=True)
class Views:
    """Of n entities, those m that carry anything: their places, and each modality's view of them.

    A view is [m, width], and zero where `present`, [modalities, m], is false.
    """

    places: Tensor
    modalities: list[Tensor]
    present: Tensor

    def among(self, rows: Tensor, present: Tensor | None = None) -> "Views":
        """These of the m, perhaps with fewer of their modalities."""
        modalities = [take(view, rows) for view in self.modalities]
        if present is None:
            return Views(self.places[rows], modalities, self.present[:, rows])
        kept = [view * has.unsqueeze(1) for view, has in zip(modalities, present, strict=True)]
        return Views(self.places[rows], kept, present)

    @property
    def total(self) -> Tensor:
        return sum(self.modalities[1:], self.modalities[0])


class Pooling(nn.Module):
    """KG-MRI's view: the encoder's vector, average-pooled."""

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        self.dimension = dimension

    def fit(self, vectors: Tensor) -> None:
        """It has nothing to learn."""

    def forward(self, vectors: Tensor) -> Tensor:
        return adaptive_avg_pool1d(vectors.float(), self.dimension)


class Inlet(nn.Module):
    """A hidden layer's input, from the centred and scaled vector."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int, dimension: int, spread: float = 0.5) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))
        self.hidden = nn.Parameter(torch.randn(HIDDEN, width) * width**-0.5 * spread)

    def fit(self, vectors: Tensor) -> None:
        sample = vectors[:: len(vectors) // _STATISTICS_ROWS + 1].float()
        self.mean.copy_(sample.mean(0))
        spread = (sample - self.mean).square().mean().sqrt()
        self.scale.copy_(1 / spread if spread > 1e-6 else torch.ones(()))

    def forward(self, vectors: Tensor) -> Tensor:
        return dot((vectors - self.mean).mul_(self.scale), self.hidden)


class Projection(Inlet):
    """A learned view, with a hidden layer of its own."""

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__(width, dimension, spread=1)
        self.bias = nn.Parameter(torch.full((HIDDEN,), 0.1))  # so the mean has a view too
        self.output = nn.Parameter(torch.randn(dimension, HIDDEN) * HIDDEN**-0.5)

    def forward(self, vectors: Tensor) -> Tensor:
        return dot(relu(super().forward(vectors) + self.bias), self.output) * 0.05
