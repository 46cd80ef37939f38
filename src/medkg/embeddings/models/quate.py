"""Implements the QuatE scoring model."""

import torch
from torch import Tensor

from medkg.embeddings.models.base import Model, negate_first


class QuatE(Model):
    """The score is (h ⊗ r / |r|) · t, by the Hamilton product (Zhang et al. 2019).

    A row holds the real parts of its d/4 quaternions, then their i, j and k parts.
    """

    learning_rate = 0.15
    regularization = 0.15

    def invert(self, relations: Tensor) -> Tensor:
        """The inverse of a unit quaternion is its conjugate."""
        return -negate_first(relations, self.dimension // 4)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        a, b, c, d = entities.chunk(4, -1)
        p, q, u, v = self.unit(relations).unbind(-2)
        return torch.cat(
            [
                a * p - b * q - c * u - d * v,
                a * q + b * p + c * v - d * u,
                a * u - b * v + c * p + d * q,
                a * v + b * u - c * q + d * p,
            ],
            -1,
        )

    def unit(self, relations: Tensor) -> Tensor:
        parts = torch.unflatten(relations, -1, (4, -1))
        return parts * parts.square().sum(-2, keepdim=True).add(1e-12).rsqrt()

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return relations.new_zeros(())
