"""Implements the DistMult scoring model."""

from torch import Tensor

from medkg.embeddings.models.base import Model


class DistMult(Model):
    """The score is Σ h ∘ r ∘ t (Yang et al. 2015)."""

    def invert(self, relations: Tensor) -> Tensor:
        return relations

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities * relations
