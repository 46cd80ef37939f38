"""Updates the embedding tables with sparse Adagrad, and the dense layers with AdamW."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from medkg.embeddings.embedder import Embedder
from medkg.embeddings.sparse_embedding import SparseEmbedding
from medkg.embeddings.training import distributed

_ADAMW_DECAY = 0.01


class Optimizer:
    """Updates an embedder. With `optimizer="adamw"`, every step updates the whole tables too."""

    def __init__(self, embedder: Embedder) -> None:
        recipe, defaults = embedder.recipe, embedder.representation.defaults
        self.rate = recipe.learning_rate or embedder.model.learning_rate * defaults.lr_scale
        self.sparse = recipe.optimizer == "adagrad"
        self.dense_rate = defaults.dense_lr if self.sparse else self.rate
        self.dense_decay = defaults.dense_weight_decay if self.sparse else _ADAMW_DECAY
        self.tables = [
            module for module in embedder.modules() if isinstance(module, SparseEmbedding)
        ]
        self.parameters: list[Tensor] = [p for p in embedder.parameters() if p.requires_grad]
        self.dense = self.parameters + ([] if self.sparse else [t.weight for t in self.tables])
        self.squares = [
            torch.zeros_like(table.weight if table.elementwise else table.weight[:, :1])
            for table in self.tables
            if self.sparse
        ]
        self.means = [torch.zeros_like(tensor) for tensor in self.dense]
        self.variances = [torch.zeros_like(tensor) for tensor in self.dense]
        self.counts = [tensor.new_zeros(()) for tensor in self.dense]

    def state(self) -> dict[str, Tensor]:
        tensors = (*self.squares, *self.means, *self.variances, *self.counts)
        return {f"optimizer.{i}": tensor for i, tensor in enumerate(tensors)}

    @torch.no_grad()
    def step(self, fraction: float) -> None:
        """Apply the gradients, at `fraction` of the learning rate."""
        gradients = []
        for parameter in self.parameters:
            gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            gradients.append(distributed.all_reduce_sum(gradient.contiguous()))
            parameter.grad = None
        for number, table in enumerate(self.tables):
            ids, rows = distributed.all_reduce_rows(*table.pop_gradient())
            if self.sparse:
                squares = self.squares[number]
                sizes = rows.square() if table.elementwise else _mean_squares(rows)
                squares[ids] = totals = sizes.add_(squares[ids])
                rates = totals.add(1e-16).rsqrt_().mul_(-self.rate * table.lr_scale * fraction)
                table.weight.index_add_(0, ids, rows.mul_(rates))
            else:
                gradients.append(torch.zeros_like(table.weight).index_copy_(0, ids, rows))
        if self.dense:
            # The function is used because the class imports torch's compiler, which takes a second.
            adamw(
                self.dense,
                gradients,
                self.means,
                self.variances,
                [],
                self.counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.dense_rate * fraction,
                weight_decay=self.dense_decay,
                eps=1e-8,
                maximize=False,
            )


def _mean_squares(rows: Tensor) -> Tensor:
    lengths: Tensor = torch.linalg.vector_norm(rows, dim=1, keepdim=True)
    return lengths.square_().div_(rows.shape[1])
