"""Defines an embedding table whose gradient covers only the rows that a batch touches."""

import numpy as np
import torch
from torch import Tensor, nn

from medkg.embeddings.data.triples import Ints


class SparseEmbedding(nn.Module):
    """A table of learned rows, which remembers each lookup in training for the optimizer."""

    weight: Tensor

    def __init__(self, weight: Tensor, lr_scale: float = 1.0, elementwise: bool = False) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.lr_scale = lr_scale  # multiplies the learning rate
        self.elementwise = elementwise  # Adagrad adapts to each element, not to the whole row
        self.trainable_rows: Tensor | None = None  # with None, every row is trained
        self._lookups: list[tuple[Tensor, Tensor]] = []

    def forward(self, ids: Tensor) -> Tensor:
        """Return the rows of distinct `ids`. It may be called once in a training step."""
        rows = self.weight.index_select(0, ids)
        if torch.is_grad_enabled():
            self._lookups.append((ids, rows.requires_grad_()))
        return rows

    def lookup(self, ids: Tensor) -> Tensor:
        """Return the rows of `ids` of any shape, which may repeat."""
        distinct, positions = ids.unique(return_inverse=True)
        return gather_rows(self(distinct), positions)

    def copy_rows(self, old: "SparseEmbedding", rows: Ints) -> None:
        """Set row i to `old`'s row `rows[i]`, or leave it where that is -1."""
        found = np.flatnonzero(rows >= 0)
        self.weight[found] = old.weight[rows[found]].to(self.weight.device)

    def pop_gradient(self) -> tuple[Tensor, Tensor]:
        """Return the distinct rows looked up since the last call, and their gradients."""
        ((ids, rows),) = self._lookups
        self._lookups.clear()
        gradient = torch.zeros_like(rows) if rows.grad is None else rows.grad
        if self.trainable_rows is None:
            return ids, gradient
        return ids[self.trainable_rows[ids]], gradient[self.trainable_rows[ids]]


def gather_rows(rows: Tensor, positions: Tensor) -> Tensor:
    """Return `rows[positions]`, with a backward pass several times faster than indexing has."""
    return rows.index_select(0, positions.flatten()).view(*positions.shape, rows.shape[1])
