"""Implements the RotatE scoring model."""

import math

import torch
from torch import Tensor

from medkg.embeddings.models.base import DistanceModel, complex_product


class RotatE(DistanceModel):
    """The score is -|h ∘ r - t| on complex vectors, with |r_j| = 1 (Sun et al. 2019).

    A relation's row holds its d/2 angles.
    """

    parts = 2
    relation_lr_scale = 3.0
    init_std = 0.01

    def initial_relations(self, count: int) -> Tensor:
        return torch.empty(count, self.dimension // 2).uniform_(-math.pi, math.pi)

    def invert(self, relations: Tensor) -> Tensor:
        return -relations

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return complex_product(entities, relations.cos(), relations.sin())
