"""Everything that is learned: entities' vectors, from structure and content, and the model."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from medkg.embeddings import joint, split
from medkg.embeddings.answers import AnswerIndex
from medkg.embeddings.fusion import ROW_MULTIPLE, VIEWS, Features
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.models.nodepiece import NodePiece, Tokens
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse import Table, take

_CHUNK = 8192
_USUAL_DEGREE = 37


@dataclass(frozen=True)
class Views:
    """Of n entities, those m that carry anything: their places, and each modality's view of them.

    A view is [m, width], and zero where `present`, [modalities, m], is false.
    """

    places: Tensor
    modalities: list[Tensor]
    present: Tensor

    def among(self, rows: Tensor, present: Tensor | None = None) -> "Views":
        """These of the m, perhaps with fewer of their modalities."""
        modalities = [take(view, rows) for view in self.modalities]
        if present is None:
            return Views(self.places[rows], modalities, self.present[:, rows])
        kept = [view * has.unsqueeze(1) for view, has in zip(modalities, present, strict=True)]
        return Views(self.places[rows], kept, present)

    @property
    def total(self) -> Tensor:
        return sum(self.modalities[1:], self.modalities[0])


class Embedder(nn.Module):
    """Learned fusion adds the structural vector to the content, as a correction of it.

    Pooled fusion takes the mean of all views, `Joint` computes a record's vector whole, and `Split`
    keeps structure and content side by side. In each, content alone places a new entity.
    """

    def __init__(
        self,
        recipe: Recipe,
        entity_count: int,
        relation_count: int,
        widths: Mapping[str, int],
        traits: Tensor | None = None,
        stored: Tensor | None = None,
    ) -> None:
        """`stored` is the entities' table, which spares drawing a large one only to replace it."""
        super().__init__()
        self.recipe, self.entity_count, self.widths = recipe, entity_count, dict(widths)
        self.model = MODEL_CLASSES[recipe.base](relation_count, recipe)
        self.structure: Table | Tokens
        if isinstance(self.model, NodePiece):
            self.structure = Tokens(entity_count, relation_count, recipe.dimension)
        else:
            if stored is None:
                stored = torch.randn(entity_count, recipe.dimension).mul_(self.model.spread)
            self.structure = Table(stored, by_entry=self.model.by_entry)
        self.split = split.Split() if recipe.fusion == "split" else None
        view, size = VIEWS[recipe.fusion], recipe.dimension // (2 if self.split else 1)
        self._views = {name: view(width, size) for name, width in widths.items()}
        self.projections = nn.ModuleDict(self._views)
        self.joint = None if traits is None else joint.Joint(traits, recipe.dimension)
        self.sharpness = self.model.sharpness * (joint.SHARPNESS if self.joint else 1)
        usual = self.model.regularization * (joint.REGULARIZATION if self.joint else 1)
        self.regularization = usual if recipe.regularization is None else recipe.regularization

    def prepare(self, index: AnswerIndex, features: Mapping[str, Features]) -> None:
        """Set what follows from the training data and is not learned."""
        if isinstance(self.structure, Tokens):
            self.structure.spell(index)
        if self.model.sign > 0 and self.recipe.regularization is None:
            # A product overfits the sooner, the fewer facts an entity has.
            degree = len(index.answers) / index.entity_count
            self.regularization *= (_USUAL_DEGREE / max(degree, 2)) ** 0.25
        for name, view in self._views.items():
            rows = features[name].rows[: self.entity_count]
            view.fit(features[name].vectors[rows[rows >= 0]])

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

    def content(self, views: Views) -> Tensor:
        """Where the entities would lie if they had no facts."""
        placed = views.total
        if self.joint:
            placed = self.joint(placed)
        elif self.split:
            placed = self.split(torch.zeros_like(placed), placed)
        else:
            placed = placed / views.present.sum(0).unsqueeze(1)
        return placed

    def rankers(self) -> list[tuple[slice, float]]:
        """The columns that learn to rank on their own, each with its sharpness."""
        if not self.split:
            return [(slice(None), self.sharpness)]
        on_content = split.CONTENT_SHARPNESS / float(self.split.balance)
        return [(split.STRUCTURE, self.sharpness), (split.CONTENT, on_content)]

    def own_vectors(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.structure(ids)
        return vectors * ~self.joint.records[ids].unsqueeze(1) if self.joint else vectors

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """The entities' vectors, and the structural view of those that carry anything."""
        places = views.places
        if self.joint:
            facts = self.joint.facts(ids[places], seed)
            return structure.index_add(0, places, self.joint(views.total + facts)), facts
        own = take(structure, places)
        if self.split:  # an entity with no content learns that half too
            content = structure[:, split.CONTENT].index_copy(0, places, views.total)
            return self.split(structure[:, split.STRUCTURE], content), own[:, split.STRUCTURE]
        if self.recipe.fusion == "pooled":
            mean = (own + views.total) / (1 + views.present.sum(0).unsqueeze(1))
            return structure.index_copy(0, places, mean), own
        return structure.index_add(0, places, self.content(views)), own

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
