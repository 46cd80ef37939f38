"""Pairs an entity representation with a scoring model. Together they hold all that is learned."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from torch import Tensor, nn

from medkg.embeddings.data.triples import Ints, Mask
from medkg.embeddings.fusions import FUSIONS
from medkg.embeddings.fusions.base import Dimensions, Representation, copy_shared_state
from medkg.embeddings.models import MODEL_CLASSES, Model
from medkg.embeddings.recipe import Recipe


class Embedder(nn.Module):
    """The `representation` gives each entity's vector, and the `model` scores triples of them."""

    def __init__(self, recipe: Recipe, model: Model, representation: Representation) -> None:
        super().__init__()
        self.recipe, self.model, self.representation = recipe, model, representation

    @classmethod
    def untrained(
        cls,
        recipe: Recipe,
        triples: Ints,
        relation_count: int,
        has_features: Mask,
        feature_widths: dict[str, int],
    ) -> Self:
        """Build it with random weights. `has_features` has an item for each of the entities."""
        model = MODEL_CLASSES[recipe.base](relation_count, recipe)
        sizes = Dimensions(len(has_features), feature_widths)
        return cls(
            recipe, model, FUSIONS[recipe.fusion].untrained(model, sizes, triples, has_features)
        )

    @classmethod
    def from_tensors(
        cls, recipe: Recipe, relation_count: int, sizes: Dimensions, tensors: Mapping[str, Tensor]
    ) -> Self:
        """Rebuild it from the result of `tensors()`, without copying them."""
        model = MODEL_CLASSES[recipe.base](relation_count, recipe)
        embedder = cls(recipe, model, FUSIONS[recipe.fusion](model, sizes, tensors))
        state = {
            name if name.startswith("model.") else f"representation.{name}": tensor
            for name, tensor in tensors.items()
        }
        embedder.load_state_dict(state, assign=True)
        return embedder

    def tensors(self) -> dict[str, Tensor]:
        """Return all weights under the names that runs and checkpoints store."""
        return {name.removeprefix("representation."): x for name, x in self.state_dict().items()}

    def warm_start(self, old: "Embedder", entities: Ints, relations: Ints) -> None:
        """Copy the shared weights, given each entity's and relation's row in `old`, or -1."""
        copy_shared_state(self.model, old.model, skipped=("relations.",))
        inverses = np.where(relations < 0, -1, relations + old.model.relation_count)
        rows = relations if self.model.tied_inverses else np.concatenate([relations, inverses])
        self.model.relations.copy_rows(old.model.relations, rows)
        self.representation.warm_start(old.representation, entities, relations)
