"""Split fusion, for graphs whose entities nearly all have content, as a dictionary's do.

A vector's even columns are structure and its odd ones content, and each half learns to rank alone.
In a sum, the structure would memorise the facts and leave the content nothing to learn.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.projections import Views
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse_embedding import Table, take

_STRUCTURE, _CONTENT = slice(0, None, 2), slice(1, None, 2)
_CONTENT_SHARPNESS = 22.0  # on the unit sphere
_CONTENT_SPREAD = 0.05
_BALANCES = (0.5, 1.0, 2.0, 2.8, 3.5, 4.5, 6.0)
_FEWEST_ENTITIES, _DESCRIBED_SHARE = 1000, 0.8


def is_described_graph(triples: Ints, carrying: Mask) -> bool:
    described = carrying[triples[:, 0]] & carrying[triples[:, 2]]
    return bool(carrying.sum() >= _FEWEST_ENTITIES and described.mean() >= _DESCRIBED_SHARE)


class SplitFusion(Embedder):
    view_share = 0.5
    asks_as_new = False  # the content half always does

    def __init__(
        self,
        recipe: Recipe,
        entity_count: int,
        relation_count: int,
        widths: Mapping[str, int],
        stored: Mapping[str, Tensor],
    ) -> None:
        super().__init__(recipe, entity_count, relation_count, widths, stored)
        self.split = _Halves()

    def prepare(self, index: AnswerIndex, features: Mapping[str, Features]) -> None:
        """A short half that is scaled to length has gradients so steep that Adagrad stalls."""
        super().prepare(index, features)
        assert isinstance(self.structure, Table)
        self.structure.weight[:, _CONTENT] *= _CONTENT_SPREAD / self.model.spread

    def tune(self, validate: Callable[[], float]) -> None:
        def score(balance: float) -> float:
            self.split.balance.fill_(balance)
            return validate()

        self.split.balance.fill_(max(_BALANCES, key=score))

    def content(self, views: Views) -> Tensor:
        placed: Tensor = self.split(torch.zeros_like(views.total), views.total)
        return placed

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """An entity with no content learns that half too."""
        own = take(structure, views.places)[:, _STRUCTURE]
        content = structure[:, _CONTENT].index_copy(0, views.places, views.total)
        return self.split(structure[:, _STRUCTURE], content), own

    def rankers(self) -> list[tuple[slice, float]]:
        on_content = _CONTENT_SHARPNESS / float(self.split.balance)
        return [(_STRUCTURE, self.model.sharpness), (_CONTENT, on_content)]

    def own_rows_for(self, ids: Tensor, wanted: Tensor, features: Mapping[str, Features]) -> Tensor:
        """Content goes on setting its half."""
        return wanted


class _Halves(nn.Module):
    balance: Tensor  # the content half's length, which validation sets

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("balance", torch.tensor(3.5))

    def forward(self, structure: Tensor, content: Tensor) -> Tensor:
        return torch.stack([structure, normalize(content) * self.balance], 2).flatten(1)
