"""Defines a scoring model as a query transform and a similarity, so that one trainer serves all."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from medkg.embeddings.kernels.similarities import distance, dot
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse_embedding import SparseEmbedding


class Model(nn.Module):
    """A model scores a triple as sign · compare(query(h, r), key(t, r)).

    A batch has G blocks. Entities are [G, n, d], and relations are rows of `self.relations`, as [G,
    B, w] or [G, 1, w]. With R relations, relation r + R is the inverse of r.
    """

    sign: ClassVar[int] = 1
    relation_specific_keys: bool = False  # if so, each block holds one relation
    logit_scale: ClassVar[float] = 1.0  # multiplies scores in the softmax
    learning_rate: ClassVar[float] = 0.3
    relation_lr_scale: ClassVar[float] = 1.0
    elementwise: ClassVar[bool] = True  # Adagrad adapts to each element of an entity's row
    regularization: ClassVar[float] = 0.065
    init_std: ClassVar[float] = 0.1

    def __init__(self, relation_count: int, recipe: Recipe) -> None:
        super().__init__()
        self.relation_count, self.dimension, self.norm = (
            relation_count,
            recipe.dimension,
            recipe.norm,
        )
        self.tied_inverses = not recipe.reciprocal
        rows = relation_count if self.tied_inverses else 2 * relation_count
        self.relations = SparseEmbedding(
            self.initial_relations(rows), self.relation_lr_scale, elementwise=True
        )

    @property
    def fused(self) -> bool:
        """Tell whether `compare` uses the distance kernel, which is far slower than a product."""
        return False

    @property
    def predicts_relations(self) -> bool:
        """Tell whether training adds a relation prediction loss, through `relation_query`."""
        return False

    def initial_relations(self, count: int) -> Tensor:
        return torch.randn(count, self.dimension) * self.init_std

    def relation_rows(self, ids: Tensor) -> Tensor:
        if not self.tied_inverses:
            return self.relations.lookup(ids)
        rows = self.relations.lookup(ids % self.relation_count)
        return torch.where((ids < self.relation_count).unsqueeze(-1), rows, self.invert(rows))

    def invert(self, relations: Tensor) -> Tensor:
        """Return the rows that give (t, r + R, h) the score of (h, r, t)."""
        raise NotImplementedError

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        raise NotImplementedError

    def relation_query(self, entities: Tensor, answers: Tensor) -> Tensor:
        """Return the vector whose dot product with a relation's row is the triple's score."""
        raise NotImplementedError

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities

    def compare(self, queries: Tensor, keys: Tensor) -> Tensor:
        return dot(queries, keys)

    def entity_penalty(self, entities: Tensor) -> Tensor:
        """Return each row's N3 penalty, which is the sum of its cubed absolute values."""
        return entities.abs().pow(3).sum(-1)

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return self.entity_penalty(relations)


class DistanceModel(Model):
    """A distance model scores a triple as -|query - key|, in the recipe's norm."""

    sign = -1
    logit_scale = 6.0
    learning_rate = 0.15
    elementwise = False  # distance models gain nothing from it
    regularization = 0.2
    init_std = 0.05
    parts: ClassVar[int] = 1  # 2 where the numbers are complex

    @property
    def fused(self) -> bool:
        return self.norm == 1

    def compare(self, queries: Tensor, keys: Tensor) -> Tensor:
        return distance(queries, keys, self.norm, self.parts)

    def entity_penalty(self, entities: Tensor) -> Tensor:
        return entities.square().sum(-1)

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return relations.new_zeros(())


def complex_product(entities: Tensor, real: Tensor, imaginary: Tensor) -> Tensor:
    """Multiply complex vectors, whose rows hold the real parts and then the imaginary ones."""
    x, y = entities.chunk(2, -1)
    return torch.cat([x * real - y * imaginary, x * imaginary + y * real], -1)


def within_unit_ball(vectors: Tensor, norm: int = 2) -> Tensor:
    lengths: Tensor = torch.linalg.vector_norm(vectors, norm, dim=-1, keepdim=True)
    return vectors / lengths.clamp_min(1)


def negate_first(rows: Tensor, count: int) -> Tensor:
    """Negate the first `count` numbers of each row."""
    return torch.cat([-rows[..., :count], rows[..., count:]], -1)
