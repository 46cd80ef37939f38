"""Learned fusion: content places an entity, and its structural vector corrects that."""

from torch import Tensor

from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.projections import Views
from medkg.embeddings.sparse_embedding import take


class LearnedFusion(Embedder):
    def content(self, views: Views) -> Tensor:
        return views.total / views.present.sum(0).unsqueeze(1)

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        own = take(structure, views.places)
        return structure.index_add(0, views.places, self.content(views)), own

    def penalties(self, structure: Tensor, vectors: Tensor) -> Tensor:
        """The first ties an entity to its content.

        The second draws well-connected entities to the origin, which lets head queries tell them
        from their bare look-alikes.
        """
        own = self.model.entity_penalty(structure)
        return (own + self.model.entity_penalty(vectors)) / 2 if self.widths else own
