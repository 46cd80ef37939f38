"""Defines the entity representation, which maps an entity's id and content to its vector."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.fusions.projections import (
    ROW_MULTIPLE,
    AveragePooling,
    InputProjection,
    MlpProjection,
    Views,
)
from medkg.embeddings.models import Model
from medkg.embeddings.models.nodepiece import NodePiece, NodePieceEmbedding
from medkg.embeddings.sparse_embedding import SparseEmbedding

_CHUNK = 8192
# The validation MRR keeps rising slowly at the full learning rate, but the decay gains more.
_MAX_PHASE_STEPS = 5000


@dataclass(frozen=True)
class TrainingDefaults:
    """The optimizer and loss settings that suit a fusion, where the recipe sets none."""

    frequency_power: float = 0.75  # a query with n answers is drawn n ** this times an epoch
    regularization_scale: float = 1.0  # multiplies the scoring model's regularization
    lr_scale: float = 1.0  # multiplies the scoring model's learning rate
    dense_lr: float = 3e-3  # AdamW's learning rate for the dense layers
    dense_weight_decay: float = 0.01
    normalize_views: bool = True  # the contrastive loss compares directions only
    structure_dropout: bool = True  # some queries are trained from their content alone


@dataclass(frozen=True)
class Dimensions:
    """The sizes from which a representation is built."""

    entity_count: int
    feature_widths: dict[str, int]  # the width of each modality's encoded features


class Representation(nn.Module):
    """A structural embedding for each entity, and a projection for each modality.

    Each fusion is a subclass that defines how the two combine, in `content` and `integrate`.
    """

    defaults: ClassVar[TrainingDefaults] = TrainingDefaults()
    projection_class: ClassVar[type[AveragePooling | InputProjection]] = MlpProjection
    view_share: ClassVar[float] = 1.0  # a view's width, as a share of the vector's
    # These tensors have a row for each entity or fact, so a warm start copies them row by row.
    indexed_state: ClassVar[tuple[str, ...]] = ("structure.",)

    def __init__(self, model: Model, sizes: Dimensions, state: Mapping[str, Tensor]) -> None:
        """Build it for a scoring model. Tables in the saved `state` are used, not initialised."""
        super().__init__()
        self.entity_count, self.widths = sizes.entity_count, sizes.feature_widths
        self.dimension, self.init_std = model.dimension, model.init_std
        self.structure: SparseEmbedding | NodePieceEmbedding
        if isinstance(model, NodePiece):
            self.structure = NodePieceEmbedding(
                self.entity_count, model.relation_count, self.dimension
            )
        else:
            if (rows := state.get("structure.weight")) is None:
                rows = torch.randn(self.entity_count, self.dimension).mul_(model.init_std)
            self.structure = SparseEmbedding(rows, elementwise=model.elementwise)
        size = int(self.dimension * self.view_share)
        self._projections = {
            name: self.projection_class(width, size) for name, width in self.widths.items()
        }
        self.projections = nn.ModuleDict(self._projections)
        # An inductive entity's vector is computed from its content and facts, not looked up.
        self.is_inductive = np.zeros(self.entity_count, bool)

    @classmethod
    def untrained(cls, model: Model, sizes: Dimensions, triples: Ints, has_features: Mask) -> Self:
        """Build a randomly initialised representation for a graph."""
        return cls(model, sizes, {})

    def initialize(self, index: AnswerIndex, features: Mapping[str, Features]) -> None:
        """Set the state that is computed from the training data and saved with the run."""
        if isinstance(self.structure, NodePieceEmbedding):
            self.structure.tokenize(index)
        for name, projection in self._projections.items():
            rows = features[name].rows[: self.entity_count]
            projection.fit(features[name].vectors[rows[rows >= 0]])

    def set_triples(self, index: AnswerIndex) -> None:
        """Set the state that is computed from the triples being trained on, and is not saved."""

    def max_phase_steps(self, epoch_steps: float) -> float:
        return max(_MAX_PHASE_STEPS, self.entity_count / 8, epoch_steps)

    def tune(self, validate: Callable[[], float]) -> None:
        """Choose the settings that no gradient sets, by the validation MRR."""

    def warm_start(self, old: "Representation", entities: Ints, relations: Ints) -> None:
        """Copy the shared weights, given each entity's and relation's row in `old`, or -1.

        NodePiece's embedding is not copied, since its anchors have changed.
        """
        copy_shared_state(self, old, skipped=self.indexed_state)
        if isinstance(old.structure, SparseEmbedding) and isinstance(
            self.structure, SparseEmbedding
        ):
            rows = entities[: self.entity_count]
            self.structure.copy_rows(old.structure, np.where(rows < old.entity_count, rows, -1))

    def views(self, ids: Tensor, features: Mapping[str, Features]) -> Views:
        """Project the features of those entities that have any."""
        rows = torch.stack([encoded.rows[ids] for encoded in features.values()])
        positions = (rows >= 0).any(0).nonzero()[:, 0]
        rows, modalities = rows[:, positions], []
        for (name, encoded), feature_rows in zip(features.items(), rows, strict=True):
            present = (feature_rows >= 0).nonzero()[:, 0]
            padded = pad(feature_rows[present], (0, -len(present) % ROW_MULTIPLE))
            view = self._projections[name](encoded.vectors.index_select(0, padded))[: len(present)]
            if len(present) < len(feature_rows):
                view = view.new_zeros(len(feature_rows), view.shape[1]).index_copy_(
                    0, present, view
                )
            modalities.append(view)
        return Views(positions, modalities, rows >= 0)

    def structural_vectors(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.structure(ids)
        return vectors

    def content(self, views: Views) -> Tensor:
        """Return the vectors that the entities would have if they had no facts."""
        raise NotImplementedError

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return the fused vectors, and the structural view of the entities that have features."""
        raise NotImplementedError

    def scored_columns(self, logit_scale: float) -> list[tuple[slice, float]]:
        """Return each group of columns that has a ranking loss of its own, with its logit scale."""
        return [(slice(None), logit_scale)]

    def penalties(self, model: Model, structure: Tensor, vectors: Tensor) -> Tensor:
        """Return each entity's regularization term, from its structural and its fused vector."""
        return model.entity_penalty(structure)

    def structure_for(
        self, ids: Tensor, target: Tensor, features: Mapping[str, Features]
    ) -> Tensor:
        """Return the structural vectors that bring the fused vectors nearest to `target`."""
        return self.structural_vectors(ids) + target - self.vectors_of(ids, features)

    @torch.no_grad()
    def vectors(self, count: int, features: Mapping[str, Features]) -> Tensor:
        """Return the first `count` vectors. Those past `entity_count` use content alone."""
        device = next(self.structure.buffers()).device
        result = torch.zeros(count, self.dimension, device=device)
        for ids in torch.arange(min(count, self.entity_count), device=device).split(_CHUNK):
            result[ids] = self.vectors_of(ids, features)
        if features and count > self.entity_count:
            for ids in torch.arange(self.entity_count, count, device=device).split(_CHUNK):
                views = self.views(ids, features)
                result[ids[views.positions]] = self.content(views)
        return result

    @torch.no_grad()
    def vectors_of(self, ids: Tensor, features: Mapping[str, Features]) -> Tensor:
        structure = self.structural_vectors(ids)
        if not features:
            return structure
        return self.integrate(ids, structure, self.views(ids, features))[0]


def copy_shared_state(new: nn.Module, old: nn.Module, skipped: tuple[str, ...]) -> None:
    """Copy each tensor that both modules have, unless its name starts with one of `skipped`."""
    state = new.state_dict()
    for name, tensor in old.state_dict().items():
        if name in state and not name.startswith(skipped):
            state[name].copy_(tensor)
