"""Embedding tables whose gradients cover only the rows that a batch touches."""

import numpy as np
import torch
from torch import Tensor, nn

from medkg.embeddings.data.triples import Ints


class Table(nn.Module):
    """Rows of learned values. In training, each lookup is remembered for the optimizer."""

    weight: Tensor

    def __init__(self, weight: Tensor, rate: float = 1.0, by_entry: bool = False) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.rate = rate  # scales the learning rate
        self.by_entry = by_entry  # Adagrad keeps a rate for each number, not one for the row
        self.learning: Tensor | None = None  # which rows may change; None lets all
        self._lookups: list[tuple[Tensor, Tensor]] = []

    def forward(self, ids: Tensor) -> Tensor:
        """Rows for distinct `ids`, once per step."""
        rows = self.weight.index_select(0, ids)
        if torch.is_grad_enabled():
            self._lookups.append((ids, rows.requires_grad_()))
        return rows

    def repeated(self, ids: Tensor) -> Tensor:
        """Rows for `ids` of any shape, which may repeat."""
        distinct, places = ids.unique(return_inverse=True)
        return take(self(distinct), places)

    def copy_rows(self, old: "Table", rows: Ints) -> None:
        """Row i becomes `old`'s row `rows[i]`, or stays where that is -1."""
        found = np.flatnonzero(rows >= 0)
        self.weight[found] = old.weight[rows[found]].to(self.weight.device)

    def pop_gradient(self) -> tuple[Tensor, Tensor]:
        """The distinct rows touched since the last call, and their gradients."""
        ((ids, rows),) = self._lookups
        self._lookups.clear()
        gradient = torch.zeros_like(rows) if rows.grad is None else rows.grad
        if self.learning is None:
            return ids, gradient
        return ids[self.learning[ids]], gradient[self.learning[ids]]


def take(rows: Tensor, places: Tensor) -> Tensor:
    """`rows[places]`, with a backward pass several times faster than indexing's."""
    return rows.index_select(0, places.flatten()).view(*places.shape, rows.shape[1])
