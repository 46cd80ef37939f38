"""Implements the ER-MLP scoring model."""

import torch
from torch import Tensor, nn

from medkg.embeddings.kernels import summed_distances
from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.models.base import Model
from medkg.embeddings.recipe import Recipe


class ERMLP(Model):
    """The score is w · relu(W [h; r; t] + b) (Dong et al. 2014).

    The hidden layer is q + k, from the query and the tail. As relu(x) = (x + |x|) / 2, the score
    is two linear terms and a signed L1 distance, which the fused kernel computes.
    """

    logit_scale = 3.0
    learning_rate = 0.1
    regularization = 0.01

    def __init__(self, relation_count: int, recipe: Recipe) -> None:
        super().__init__(relation_count, recipe)
        self.relation_specific_keys = (
            self.tied_inverses
        )  # candidates then enter the layer as heads or as tails
        size = self.dimension
        self.from_query = nn.Parameter(torch.randn(size, 2 * size) * size**-0.5)
        self.from_tail = nn.Parameter(torch.randn(size, size) * size**-0.5)
        self.bias = nn.Parameter(torch.zeros(size))
        self.output = nn.Parameter(-torch.ones(size) * size**-0.5)

    @property
    def fused(self) -> bool:
        return True

    def relation_rows(self, ids: Tensor) -> Tensor:
        """With no reciprocal relations, one more column is 1 where the query asks for a head."""
        if not self.tied_inverses:
            return super().relation_rows(ids)
        rows = self.relations.lookup(ids % self.relation_count)
        return torch.cat([rows, (ids >= self.relation_count).unsqueeze(-1)], -1)

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return super().relation_penalty(relations[..., : self.dimension])

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        from_head, from_relation = self.from_query.chunk(2, 1)
        own = self._project(entities, relations, from_head, self.from_tail)
        return own + dot(relations[..., : self.dimension], from_relation) + self.bias

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return self._project(entities, relations, self.from_tail, self.from_query.chunk(2, 1)[0])

    def _project(
        self, entities: Tensor, relations: Tensor, usual: Tensor, inverse: Tensor
    ) -> Tensor:
        if not self.tied_inverses:
            return dot(entities, usual)
        return dot(entities, usual).lerp(dot(entities, inverse), relations[..., -1:])

    def compare(self, queries: Tensor, keys: Tensor) -> Tensor:
        half = self.output / 2
        linear = (queries @ half).unsqueeze(-1) + (keys @ half).unsqueeze(-2)
        sizes = half.abs()
        return linear + summed_distances(queries * sizes, keys * -sizes, signs=half.sign())
