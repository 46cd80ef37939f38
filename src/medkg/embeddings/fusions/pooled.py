"""Pooled fusion, as in KG-MRI: the mean of the structural vector and each pooled modality."""

from collections.abc import Mapping

from torch import Tensor

from medkg.embeddings.data.features import Features
from medkg.embeddings.fusions.learned import LearnedFusion
from medkg.embeddings.fusions.projections import Pooling, Views
from medkg.embeddings.sparse_embedding import take


class PooledFusion(LearnedFusion):
    view = Pooling
    contrasts_directions = False

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        own = take(structure, views.places)
        mean = (own + views.total) / (1 + views.present.sum(0).unsqueeze(1))
        return structure.index_copy(0, views.places, mean), own

    def own_rows_for(self, ids: Tensor, wanted: Tensor, features: Mapping[str, Features]) -> Tensor:
        shares = 1 + sum(found.rows[ids, None] >= 0 for found in features.values())
        return self.own_vectors(ids) + shares * (wanted - self.vectors_of(ids, features))
