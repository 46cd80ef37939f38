"""Implements the TransH scoring model."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from medkg.embeddings.models.base import DistanceModel, negate_first


class TransH(DistanceModel):
    """The score is -|P(h) + r - P(t)|, P(e) = e - (w·e) w for a unit normal w (Wang et al. 2014).

    A relation's row is r, then w.
    """

    relation_specific_keys = True
    relation_lr_scale = 0.5

    def initial_relations(self, count: int) -> Tensor:
        return torch.randn(count, 2 * self.dimension) * self.init_std

    def invert(self, relations: Tensor) -> Tensor:
        return negate_first(relations, self.dimension)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return self.key(entities, relations) + relations[..., : self.dimension]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        normal = normalize(relations[..., self.dimension :], dim=-1)
        return entities - (entities @ normal.mT) * normal
