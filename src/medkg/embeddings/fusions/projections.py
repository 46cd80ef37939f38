"""Projects each modality's features to a view, the KG-MRI paper's term for its embedding."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d, relu

from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.sparse_embedding import gather_rows

HIDDEN = 512
ROW_MULTIPLE = 64  # rows are padded to this, as oneDNN compiles a kernel for each shape
_STATISTICS_ROWS = 20_000


@dataclass(frozen=True)
class Views:
    """The views of those m entities in a batch that have any features.

    `positions` locates them in the batch. Each modality's view is [m, width], and is zero where
    `present`, which is [modalities, m], is false.
    """

    positions: Tensor
    modalities: list[Tensor]
    present: Tensor

    def select(self, rows: Tensor, present: Tensor | None = None) -> "Views":
        """Return the views of these rows. If `present` is given, keep only those modalities."""
        modalities = [gather_rows(view, rows) for view in self.modalities]
        if present is None:
            return Views(self.positions[rows], modalities, self.present[:, rows])
        kept = [view * has.unsqueeze(1) for view, has in zip(modalities, present, strict=True)]
        return Views(self.positions[rows], kept, present)

    @property
    def total(self) -> Tensor:
        return sum(self.modalities[1:], self.modalities[0])


class AveragePooling(nn.Module):
    """Average-pools the features to the embedding's width, as the KG-MRI paper does."""

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        self.dimension = dimension

    def fit(self, vectors: Tensor) -> None:
        """Do nothing, as pooling has no statistics to fit."""

    def forward(self, vectors: Tensor) -> Tensor:
        return adaptive_avg_pool1d(vectors.float(), self.dimension)


class InputProjection(nn.Module):
    """Standardises the features, and maps them linearly to the input of a hidden layer."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int, dimension: int, init_std: float = 0.5) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))
        self.hidden = nn.Parameter(torch.randn(HIDDEN, width) * width**-0.5 * init_std)

    def fit(self, vectors: Tensor) -> None:
        """Estimate the features' mean and their overall scale."""
        sample = vectors[:: len(vectors) // _STATISTICS_ROWS + 1].float()
        self.mean.copy_(sample.mean(0))
        init_std = (sample - self.mean).square().mean().sqrt()
        self.scale.copy_(1 / init_std if init_std > 1e-6 else torch.ones(()))

    def forward(self, vectors: Tensor) -> Tensor:
        return dot((vectors - self.mean).mul_(self.scale), self.hidden)


class MlpProjection(InputProjection):
    """Maps the standardised features to the embedding's width through one hidden layer."""

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__(width, dimension, init_std=1)
        self.bias = nn.Parameter(torch.full((HIDDEN,), 0.1))  # or average features would give zero
        self.output = nn.Parameter(torch.randn(dimension, HIDDEN) * HIDDEN**-0.5)

    def forward(self, vectors: Tensor) -> Tensor:
        return dot(relu(super().forward(vectors) + self.bias), self.output) * 0.05
