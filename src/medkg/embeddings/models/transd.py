import torch
from torch import Tensor

from medkg.embeddings.models.base import DistanceModel, negate_first, within_unit_ball


class TransD(DistanceModel):
    """-|P(h) + r - P(t)|, P(e) = e + (e_p·e) r_p, kept within the unit ball (Ji et al. 2015).

    An entity's row is e, then e_p; a relation's is r, then r_p.
    """

    keyed = True
    sharpness = 12.0
    learning_rate = 0.05  # a longer first step leaves the ball, where nothing pulls it back
    regularization = 0.4

    def invert(self, relations: Tensor) -> Tensor:
        return negate_first(relations, self.dimension // 2)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return self.key(entities, relations) + relations.chunk(2, -1)[0]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        vectors, projectors = entities.chunk(2, -1)
        along = torch.linalg.vecdot(vectors, projectors).unsqueeze(-1)
        return within_unit_ball(vectors.addcmul(along, relations.chunk(2, -1)[1]))
