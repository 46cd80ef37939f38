"""Everything that is learned: entities' vectors, from structure and content, and the model."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from medkg.embeddings.answers import AnswerIndex
from medkg.embeddings.fusion import Features, Pooling, Projection
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.models.nodepiece import NodePiece, Tokens
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse import Table

_CHUNK = 8192
_ROW_MULTIPLE = 64  # oneDNN compiles a kernel for every new shape


@dataclass(frozen=True)
class Views:
    """Of n entities: each modality's view, [n, d] and zero where `present`, [M, n], is false."""

    modalities: list[Tensor]
    present: Tensor
    content: Tensor  # [n, d]: the mean of those present


class Embedder(nn.Module):
    """Learned fusion adds the structural vector to the content, as a correction of it.

    Pooled fusion takes the mean of all views. Either way, content alone places a new entity.
    """

    def __init__(
        self, recipe: Recipe, entity_count: int, relation_count: int, widths: Mapping[str, int]
    ) -> None:
        super().__init__()
        self.recipe, self.entity_count, self.widths = recipe, entity_count, dict(widths)
        self.model = MODEL_CLASSES[recipe.base](relation_count, recipe)
        self.structure: Table | Tokens
        if isinstance(self.model, NodePiece):
            self.structure = Tokens(entity_count, relation_count, recipe.dimension)
        else:
            self.structure = Table(
                torch.randn(entity_count, recipe.dimension).mul_(self.model.spread)
            )
        view = Projection if recipe.fusion == "learned" else Pooling
        self._views = {name: view(width, recipe.dimension) for name, width in widths.items()}
        self.projections = nn.ModuleDict(self._views)

    def prepare(self, index: AnswerIndex, features: Mapping[str, Features]) -> None:
        """Set what follows from the training data and is not learned."""
        if isinstance(self.structure, Tokens):
            self.structure.spell(index)
        for name, view in self._views.items():
            rows = features[name].rows[: self.entity_count]
            view.fit(features[name].vectors[rows[rows >= 0]])

    def views(self, ids: Tensor, features: Mapping[str, Features]) -> Views:
        modalities, present = [], []
        for name, encoded in features.items():
            rows = encoded.rows[ids]
            present.append(rows >= 0)
            places = present[-1].nonzero()[:, 0]
            vectors = encoded.vectors.index_select(
                0, pad(rows[places], (0, -len(places) % _ROW_MULTIPLE))
            )
            projected = self._views[name](vectors)[: len(places)]
            blank = projected.new_zeros(len(ids), self.recipe.dimension)
            modalities.append(blank.index_copy_(0, places, projected))
        has = torch.stack(present)
        total = sum(modalities[1:], modalities[0])
        return Views(modalities, has, total / has.sum(0).clamp_min(1).unsqueeze(1))

    def integrate(self, structure: Tensor, views: Views) -> Tensor:
        if self.recipe.fusion == "learned":
            return structure + views.content
        count = views.present.sum(0).unsqueeze(1)
        return (structure + views.content * count) / (1 + count)

    @torch.no_grad()
    def vectors(self, count: int, features: Mapping[str, Features]) -> Tensor:
        """The first `count` entities. Those past `entity_count` were not trained on."""
        device = self.model.relations.weight.device
        result = torch.zeros(count, self.recipe.dimension, device=device)
        for start in range(0, count, _CHUNK):
            ids = torch.arange(start, min(start + _CHUNK, count), device=device)
            trained = (ids < self.entity_count).unsqueeze(1)
            structure = self.structure(ids.clamp_max(self.entity_count - 1)) * trained
            if features:
                views = self.views(ids, features)
                structure = torch.where(trained, self.integrate(structure, views), views.content)
            result[start : start + _CHUNK] = structure
        return result
