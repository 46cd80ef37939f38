"""Implements the TransE scoring model."""

from torch import Tensor

from medkg.embeddings.models.base import DistanceModel


class TransE(DistanceModel):
    """The score is -|h + r - t| (Bordes et al. 2013)."""

    def invert(self, relations: Tensor) -> Tensor:
        return -relations

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities + relations
