"""Implements the ComplEx scoring model."""

import torch
from torch import Tensor

from medkg.embeddings.models.base import Model, complex_product

_MANY_RELATIONS = 32


class ComplEx(Model):
    """The score is Re Σ h ∘ r ∘ conj(t) (Trouillon et al. 2016), with N3 (Lacroix et al. 2018)."""

    @property
    def predicts_relations(self) -> bool:
        """The loss of Chen et al. 2021 helps only where there are many relations."""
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
