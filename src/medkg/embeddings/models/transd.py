"""Implements the TransD scoring model."""

import torch
from torch import Tensor

from medkg.embeddings.models.base import DistanceModel, negate_first, within_unit_ball


class TransD(DistanceModel):
    """The score is -|P(h) + r - P(t)| (Ji et al. 2015).

    The projection P(e) = e + (e_p·e) r_p is kept within the unit ball.

    An entity's row is e, then e_p; a relation's is r, then r_p.
    """

    relation_specific_keys = True
    logit_scale = 12.0
    learning_rate = 0.05  # larger steps leave the unit ball, where the gradient vanishes
    regularization = 0.4

    def invert(self, relations: Tensor) -> Tensor:
        return negate_first(relations, self.dimension // 2)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return self.key(entities, relations) + relations.chunk(2, -1)[0]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        vectors, projectors = entities.chunk(2, -1)
        along = torch.linalg.vecdot(vectors, projectors).unsqueeze(-1)
        return within_unit_ball(vectors.addcmul(along, relations.chunk(2, -1)[1]))
