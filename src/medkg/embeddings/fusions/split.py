"""Implements split fusion, for graphs whose entities nearly all have content, as WordNet's do."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.fusions.base import Dimensions, Representation, TrainingDefaults
from medkg.embeddings.fusions.projections import Views
from medkg.embeddings.models import Model
from medkg.embeddings.sparse_embedding import SparseEmbedding, gather_rows

_STRUCTURE, _CONTENT = slice(0, None, 2), slice(1, None, 2)
_CONTENT_LOGIT_SCALE = 22.0  # for content halves of unit length
_CONTENT_INIT_STD = 0.05
_BALANCES = (0.5, 1.0, 2.0, 2.8, 3.5, 4.5, 6.0)
_MIN_ENTITIES, _MIN_SHARE_OF_FACTS = 1000, 0.8


def suits_split_fusion(triples: Ints, has_features: Mask) -> bool:
    """Tell whether most facts join two entities that both have content."""
    both = has_features[triples[:, 0]] & has_features[triples[:, 2]]
    return bool(has_features.sum() >= _MIN_ENTITIES and both.mean() >= _MIN_SHARE_OF_FACTS)


class SplitFusion(Representation):
    """A vector's even columns hold structure and its odd ones content. Each half has its own loss.

    If the two were summed, the structure would memorise the facts and the content learn nothing.
    """

    view_share = 0.5
    defaults = TrainingDefaults(structure_dropout=False)  # the content half never sees structure

    def __init__(self, model: Model, sizes: Dimensions, state: Mapping[str, Tensor]) -> None:
        super().__init__(model, sizes, state)
        self.split = _Interleave()

    def initialize(self, index: AnswerIndex, features: Mapping[str, Features]) -> None:
        super().initialize(index, features)
        assert isinstance(self.structure, SparseEmbedding)
        # Normalising a very short vector gives gradients so large that Adagrad stalls.
        self.structure.weight[:, _CONTENT] *= _CONTENT_INIT_STD / self.init_std

    def tune(self, validate: Callable[[], float]) -> None:
        def score(balance: float) -> float:
            self.split.balance.fill_(balance)
            return validate()

        self.split.balance.fill_(max(_BALANCES, key=score))

    def content(self, views: Views) -> Tensor:
        vectors: Tensor = self.split(torch.zeros_like(views.total), views.total)
        return vectors

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """An entity with no content takes both halves from its structural vector."""
        structural_view = gather_rows(structure, views.positions)[:, _STRUCTURE]
        content = structure[:, _CONTENT].index_copy(0, views.positions, views.total)
        return self.split(structure[:, _STRUCTURE], content), structural_view

    def scored_columns(self, logit_scale: float) -> list[tuple[slice, float]]:
        content_scale = _CONTENT_LOGIT_SCALE / float(self.split.balance)
        return [(_STRUCTURE, logit_scale), (_CONTENT, content_scale)]

    def structure_for(
        self, ids: Tensor, target: Tensor, features: Mapping[str, Features]
    ) -> Tensor:
        """Return `target` itself, since an entity with content ignores that half of it."""
        return target


class _Interleave(nn.Module):
    balance: Tensor  # the length of the content half, chosen on the validation split

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("balance", torch.tensor(3.5))

    def forward(self, structure: Tensor, content: Tensor) -> Tensor:
        return torch.stack([structure, normalize(content) * self.balance], 2).flatten(1)
