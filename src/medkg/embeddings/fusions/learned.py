"""In learned fusion, an entity's vector is its structural vector plus the mean of its views."""

from torch import Tensor

from medkg.embeddings.fusions.base import Representation
from medkg.embeddings.fusions.projections import Views
from medkg.embeddings.models import Model
from medkg.embeddings.sparse_embedding import gather_rows


class LearnedFusion(Representation):
    """The content places an entity, and its structural vector is a learned residual."""

    def content(self, views: Views) -> Tensor:
        return views.total / views.present.sum(0).unsqueeze(1)

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        structural_view = gather_rows(structure, views.positions)
        return structure.index_add(0, views.positions, self.content(views)), structural_view

    def penalties(self, model: Model, structure: Tensor, vectors: Tensor) -> Tensor:
        """Penalise both the residual and the fused vector.

        The first term keeps an entity near its content. The second draws entities with many facts
        towards the origin, so that head queries can tell them from similar entities with few.
        """
        residual = model.entity_penalty(structure)
        return (residual + model.entity_penalty(vectors)) / 2 if self.widths else residual
