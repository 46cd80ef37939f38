"""Implements pooled fusion, as the KG-MRI paper defines it."""

from collections.abc import Mapping

from torch import Tensor

from medkg.embeddings.data.features import Features
from medkg.embeddings.fusions.base import TrainingDefaults
from medkg.embeddings.fusions.learned import LearnedFusion
from medkg.embeddings.fusions.projections import AveragePooling, Views
from medkg.embeddings.sparse_embedding import gather_rows


class PooledFusion(LearnedFusion):
    """An entity's vector is the mean of its structural vector and its average-pooled features."""

    projection_class = AveragePooling
    defaults = TrainingDefaults(normalize_views=False)

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        structural_view = gather_rows(structure, views.positions)
        mean = (structural_view + views.total) / (1 + views.present.sum(0).unsqueeze(1))
        return structure.index_copy(0, views.positions, mean), structural_view

    def structure_for(
        self, ids: Tensor, target: Tensor, features: Mapping[str, Features]
    ) -> Tensor:
        view_counts = 1 + sum(encoded.rows[ids, None] >= 0 for encoded in features.values())
        return self.structural_vectors(ids) + view_counts * (
            target - self.vectors_of(ids, features)
        )
