"""Everything that is learned: entities' vectors, from structure and content, and the model."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.fusions.projections import ROW_MULTIPLE, Inlet, Pooling, Projection, Views
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.models.nodepiece import NodePiece, Tokens
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse_embedding import Table

_CHUNK = 8192
_USUAL_DEGREE = 37
# Validation creeps up for ever at the full rate, and the falling rate gains more than that.
_LONGEST = 5000


class Embedder(nn.Module):
    """Each fusion is a subclass with its own `content` and `integrate`."""

    view: ClassVar[type[Pooling | Inlet]] = Projection
    view_share: ClassVar[float] = 1.0  # of the vector's width
    contrasts_directions: ClassVar[bool] = True  # the contrastive loss ignores lengths
    asks_as_new: ClassVar[bool] = True  # some queries are trained from their content alone
    frequency_power: ClassVar[float] = 0.75
    penalty_share: ClassVar[float] = 1.0  # of the model's usual regularization
    rate_share: ClassVar[float] = 1.0  # of the model's usual learning rate
    dense_rate: ClassVar[float] = 3e-3  # AdamW's, for the layers
    dense_decay: ClassVar[float] = 0.01
    by_row: ClassVar[tuple[str, ...]] = ("structure.", "model.relations.")  # state of one graph

    def __init__(
        self,
        recipe: Recipe,
        entity_count: int,
        relation_count: int,
        widths: Mapping[str, int],
        stored: Mapping[str, Tensor],
    ) -> None:
        """Tables that the `stored` state has are used as they are, and not drawn."""
        super().__init__()
        self.recipe, self.entity_count, self.widths = recipe, entity_count, dict(widths)
        self.model = MODEL_CLASSES[recipe.base](relation_count, recipe)
        self.structure: Table | Tokens
        if isinstance(self.model, NodePiece):
            self.structure = Tokens(entity_count, relation_count, recipe.dimension)
        else:
            if (rows := stored.get("structure.weight")) is None:
                rows = torch.randn(entity_count, recipe.dimension).mul_(self.model.spread)
            self.structure = Table(rows, by_entry=self.model.by_entry)
        size = int(recipe.dimension * self.view_share)
        self._views = {name: self.view(width, size) for name, width in widths.items()}
        self.projections = nn.ModuleDict(self._views)
        self.regularization = 0.0
        self.records = np.zeros(entity_count, bool)  # whose vectors are computed, not learned

    @classmethod
    def untrained(
        cls,
        recipe: Recipe,
        triples: Ints,
        relation_count: int,
        carrying: Mask,
        widths: Mapping[str, int],
    ) -> Self:
        """For a graph of as many entities as `carrying`, which tells those that have content."""
        return cls(recipe, len(carrying), relation_count, widths, {})

    def prepare(self, index: AnswerIndex, features: Mapping[str, Features]) -> None:
        """Set what is stored with a run, yet follows from its training data."""
        if isinstance(self.structure, Tokens):
            self.structure.spell(index)
        for name, view in self._views.items():
            rows = features[name].rows[: self.entity_count]
            view.fit(features[name].vectors[rows[rows >= 0]])

    def follow(self, index: AnswerIndex) -> None:
        """Set what follows from the facts being trained on, and is not stored."""
        usual = self.model.regularization * self.penalty_share
        if self.model.sign > 0:  # a product overfits the sooner, the fewer facts an entity has
            usual *= (_USUAL_DEGREE / max(len(index.answers) / index.entity_count, 2)) ** 0.25
        chosen = self.recipe.regularization
        self.regularization = usual if chosen is None else chosen

    def longest_phase(self, epoch_steps: float) -> float:
        return max(_LONGEST, self.entity_count / 8, epoch_steps)

    def tune(self, validate: Callable[[], float]) -> None:
        """Choose what no gradient sets, by the validation MRR."""

    def take_over(self, old: "Embedder", entities: Ints, relations: Ints) -> None:
        """Copy all that both have, given each entity's and relation's row in `old`, or -1.

        NodePiece's tokens stay as they are, since its anchors have moved.
        """
        state = self.state_dict()
        for name, tensor in old.state_dict().items():
            if name in state and not name.startswith(self.by_row):
                state[name].copy_(tensor)
        inverse = np.where(relations < 0, -1, relations + old.model.relation_count)
        both = relations if self.model.tied else np.concatenate([relations, inverse])
        self.model.relations.copy_rows(old.model.relations, both)
        if isinstance(old.structure, Table) and isinstance(self.structure, Table):
            rows = entities[: self.entity_count]
            self.structure.copy_rows(old.structure, np.where(rows < old.entity_count, rows, -1))

    def views(self, ids: Tensor, features: Mapping[str, Features]) -> Views:
        rows = torch.stack([encoded.rows[ids] for encoded in features.values()])
        places = (rows >= 0).any(0).nonzero()[:, 0]
        rows, modalities = rows[:, places], []
        for (name, encoded), own in zip(features.items(), rows, strict=True):
            having = (own >= 0).nonzero()[:, 0]
            padded = pad(own[having], (0, -len(having) % ROW_MULTIPLE))
            view = self._views[name](encoded.vectors.index_select(0, padded))[: len(having)]
            if len(having) < len(own):
                view = view.new_zeros(len(own), view.shape[1]).index_copy_(0, having, view)
            modalities.append(view)
        return Views(places, modalities, rows >= 0)

    def own_vectors(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.structure(ids)
        return vectors

    def content(self, views: Views) -> Tensor:
        """Where the entities would lie if they had no facts."""
        raise NotImplementedError

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """The entities' vectors, and the structural view of those that carry anything."""
        raise NotImplementedError

    def rankers(self) -> list[tuple[slice, float]]:
        """The columns that learn to rank on their own, each with its sharpness."""
        return [(slice(None), self.model.sharpness)]

    def penalties(self, structure: Tensor, vectors: Tensor) -> Tensor:
        """Each entity's, from its own vector and its integrated one."""
        return self.model.entity_penalty(structure)

    def own_rows_for(self, ids: Tensor, wanted: Tensor, features: Mapping[str, Features]) -> Tensor:
        """The structural vectors that bring the entities' vectors nearest to the `wanted`."""
        return self.own_vectors(ids) + wanted - self.vectors_of(ids, features)

    @torch.no_grad()
    def vectors(self, count: int, features: Mapping[str, Features]) -> Tensor:
        """The first `count` entities. Those past `entity_count` were not trained on."""
        device = self.model.relations.weight.device
        result = torch.zeros(count, self.recipe.dimension, device=device)
        for ids in torch.arange(min(count, self.entity_count), device=device).split(_CHUNK):
            result[ids] = self.vectors_of(ids, features)
        if features and count > self.entity_count:
            for ids in torch.arange(self.entity_count, count, device=device).split(_CHUNK):
                views = self.views(ids, features)
                result[ids[views.places]] = self.content(views)
        return result

    @torch.no_grad()
    def vectors_of(self, ids: Tensor, features: Mapping[str, Features]) -> Tensor:
        own = self.own_vectors(ids)
        return self.integrate(ids, own, self.views(ids, features))[0] if features else own
