"""A model is a query transform and a similarity, so one trainer and one ranker serve them all."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from medkg.embeddings.kernels.similarities import distance, dot
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse_embedding import Table


class Model(nn.Module):
    """score(h, r, t) = sign · compare(query(h, r), key(t, r)).

    Entities are [G, n, d]. Relations are rows of `self.relations`, [G, B, w] or [G, 1, w].
    Relation r + R is the inverse of r.
    """

    sign: ClassVar[int] = 1
    keyed: bool = False  # `key` needs the relation, so a block holds just one
    sharpness: ClassVar[float] = 1.0  # multiplies scores in the softmax
    learning_rate: ClassVar[float] = 0.3
    relation_rate: ClassVar[float] = 1.0
    by_entry: ClassVar[bool] = True  # an Adagrad rate for each number of an entity's row
    regularization: ClassVar[float] = 0.065
    spread: ClassVar[float] = 0.1  # of the initial values

    def __init__(self, relation_count: int, recipe: Recipe) -> None:
        super().__init__()
        self.relation_count, self.dimension, self.norm = (
            relation_count,
            recipe.dimension,
            recipe.norm,
        )
        self.tied = not recipe.reciprocal
        rows = relation_count if self.tied else 2 * relation_count
        self.relations = Table(self.initial_relations(rows), self.relation_rate, by_entry=True)

    @property
    def fused(self) -> bool:
        """Whether `compare` is the fused kernel, where a pair costs far more than in a product."""
        return False

    @property
    def ranks_relations(self) -> bool:
        """Whether it also learns which relation joins two entities, by `relation_query`."""
        return False

    def initial_relations(self, count: int) -> Tensor:
        return torch.randn(count, self.dimension) * self.spread

    def relation_rows(self, ids: Tensor) -> Tensor:
        if not self.tied:
            return self.relations.repeated(ids)
        rows = self.relations.repeated(ids % self.relation_count)
        return torch.where((ids < self.relation_count).unsqueeze(-1), rows, self.invert(rows))

    def invert(self, relations: Tensor) -> Tensor:
        """Return the rows that give (t, r + R, h) the score of (h, r, t)."""
        raise NotImplementedError

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        raise NotImplementedError

    def relation_query(self, entities: Tensor, answers: Tensor) -> Tensor:
        """The vector whose product with a relation's row is the triple's score."""
        raise NotImplementedError

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities

    def compare(self, queries: Tensor, keys: Tensor) -> Tensor:
        return dot(queries, keys)

    def entity_penalty(self, entities: Tensor) -> Tensor:
        """One value for each row: N3, the cubes of its numbers' sizes."""
        return entities.abs().pow(3).sum(-1)

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return self.entity_penalty(relations)


class DistanceModel(Model):
    """score = -|query - key|, in the recipe's norm."""

    sign = -1
    sharpness = 6.0
    learning_rate = 0.15
    by_entry = False  # a distance gains nothing by it
    regularization = 0.2
    spread = 0.05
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
    """Rows hold their real parts, then their imaginary parts."""
    x, y = entities.chunk(2, -1)
    return torch.cat([x * real - y * imaginary, x * imaginary + y * real], -1)


def within_unit_ball(vectors: Tensor, norm: int = 2) -> Tensor:
    lengths: Tensor = torch.linalg.vector_norm(vectors, norm, dim=-1, keepdim=True)
    return vectors / lengths.clamp_min(1)


def negate_first(rows: Tensor, count: int) -> Tensor:
    """Negate the first `count` numbers of each row."""
    return torch.cat([-rows[..., :count], rows[..., count:]], -1)
