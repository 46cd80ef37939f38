import torch
from torch import Tensor

from medkg.embeddings.models.base import DistanceModel


class PairRE(DistanceModel):
    """-|h ∘ r_H - t ∘ r_T| (Chao et al. 2021). A relation's row is r_H, then r_T."""

    keyed = True
    sharpness = 8.0
    relation_rate = 0.15  # quick relations grow, and so undo the penalty on entities
    regularization = 0.4

    def initial_relations(self, count: int) -> Tensor:
        return torch.randn(count, 2 * self.dimension).sign()

    def invert(self, relations: Tensor) -> Tensor:
        return relations.roll(self.dimension, -1)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities * relations[..., : self.dimension]

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities * relations[..., self.dimension :]
