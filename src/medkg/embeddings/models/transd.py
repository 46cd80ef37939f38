from torch import Tensor

from medkg.embeddings.models.base import DistanceModel, within_unit_ball


class TransD(DistanceModel):
    """-|P(h) + r - P(t)|, P(e) = e + (e_p·e) r_p, kept within the unit ball (Ji et al. 2015).

    An entity's row is e, then e_p; a relation's is r, then r_p.
    """

    keyed = True
    sharpness = 12.0

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return self.key(entities, relations) + relations.chunk(2, -1)[0]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        vectors, projectors = entities.chunk(2, -1)
        along = (vectors * projectors).sum(-1, keepdim=True)
        return within_unit_ball(vectors + along * relations.chunk(2, -1)[1])
