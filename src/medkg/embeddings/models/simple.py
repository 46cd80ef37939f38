"""Implements the SimplE scoring model."""

from torch import Tensor

from medkg.embeddings.models.base import Model


class SimplE(Model):
    """The score is (Σ h_H ∘ r ∘ t_T + Σ t_H ∘ r' ∘ h_T) / 2 (Kazemi and Poole 2018).

    An entity's row is e_H, then e_T; a relation's is r, then r'.
    """

    logit_scale = 2.0

    def invert(self, relations: Tensor) -> Tensor:
        return relations.roll(self.dimension // 2, -1)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return (entities * relations).roll(self.dimension // 2, -1) / 2
