"""Implements the TransR scoring model."""

import torch
from torch import Tensor

from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.models.base import DistanceModel, negate_first, within_unit_ball


class TransR(DistanceModel):
    """The score is -|P(h) + r - P(t)|, P(e) = M e, kept within the unit ball (Lin et al. 2015).

    A relation's row is r, then A. M = I + A / 4√d, so training starts as TransE does.
    """

    relation_specific_keys = True
    logit_scale = 12.0
    learning_rate = 0.1
    relation_lr_scale = 0.4

    def initial_relations(self, count: int) -> Tensor:
        return torch.zeros(count, self.dimension * (1 + self.dimension))

    def matrix(self, relations: Tensor) -> Tensor:
        size = self.dimension
        change = relations[..., size:].reshape(-1, size, size)
        return torch.eye(size, device=relations.device).add(change, alpha=size**-0.5 / 4)

    def invert(self, relations: Tensor) -> Tensor:
        return negate_first(relations, self.dimension)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return self.key(entities, relations) + relations[..., : self.dimension]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return within_unit_ball(dot(entities, self.matrix(relations)), self.norm)
