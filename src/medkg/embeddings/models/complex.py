import torch
from torch import Tensor

from medkg.embeddings.models.base import Model, complex_product

_MANY_RELATIONS = 32


class ComplEx(Model):
    """Re Σ h ∘ r ∘ conj(t) (Trouillon et al. 2016), with N3 (Lacroix et al. 2018)."""

    @property
    def ranks_relations(self) -> bool:
        """After Chen et al. 2021. Among a dozen relations it only costs time."""
        return self.relation_count >= _MANY_RELATIONS

    def invert(self, relations: Tensor) -> Tensor:
        real, imaginary = relations.chunk(2, -1)
        return torch.cat([real, -imaginary], -1)

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        return complex_product(entities, *relations.chunk(2, -1))

    def relation_query(self, entities: Tensor, answers: Tensor) -> Tensor:
        return self.query(answers, self.invert(entities))

    def entity_penalty(self, entities: Tensor) -> Tensor:
        real, imaginary = entities.chunk(2, -1)
        squares = real * real + imaginary * imaginary + 1e-12
        return (squares * squares.sqrt()).sum(-1)
