"""Implements the PairRE scoring model."""

import torch
from torch import Tensor

from medkg.embeddings.models.base import DistanceModel


class PairRE(DistanceModel):
    """The score is -|h ∘ r_H - t ∘ r_T| (Chao et al. 2021). A relation's row is r_H, then r_T."""

    relation_specific_keys = True
    logit_scale = 8.0
    relation_lr_scale = 0.15  # faster relations would grow and undo the entities' penalty
    regularization = 0.4

    def initial_relations(self, count: int) -> Tensor:
        return torch.randn(count, 2 * self.dimension).sign()

    def invert(self, relations: Tensor) -> Tensor:
        return relations.roll(self.dimension, -1)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities * relations[..., : self.dimension]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities * relations[..., self.dimension :]
