import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from medkg.embeddings.data.triples import AnswerIndex, Ints
from medkg.embeddings.models.distmult import DistMult
from medkg.embeddings.sparse_embedding import Table

ANCHOR_TOKENS, RELATION_TOKENS = 20, 12
_MOST_ANCHORS = 20_000
_FARTHEST_HOPS = 12


class NodePiece(DistMult):
    """DistMult on entities that are spelled in `Tokens` (Galkin et al. 2022)."""

    regularization = 0.002
    sharpness = 4.0
    learning_rate = 0.1


class Tokens(nn.Module):
    """An entity is the mean of the vectors of its near anchors and of the relations around it."""

    tokens: Tensor

    def __init__(self, entity_count: int, relation_count: int, dimension: int) -> None:
        super().__init__()
        self.anchor_count = min(max(entity_count // 10, ANCHOR_TOKENS), _MOST_ANCHORS)
        self.padding = self.anchor_count + 2 * relation_count
        self.table = Table(torch.randn(self.padding + 1, dimension) * 0.5)
        shape = (entity_count, ANCHOR_TOKENS + RELATION_TOKENS)
        self.register_buffer("tokens", torch.full(shape, self.padding, dtype=torch.int32))

    def forward(self, ids: Tensor) -> Tensor:
        distinct, places = self.tokens[ids].long().unique(return_inverse=True)
        return embedding_bag(places, self.table(distinct), mode="mean")

    def spell(self, index: AnswerIndex) -> None:
        spelled = np.concatenate([self._anchors(index), self._relations(index)], axis=1)
        self.tokens.copy_(torch.from_numpy(spelled))

    def _anchors(self, index: AnswerIndex) -> Ints:
        """The best-connected entities are dealt into groups; each group gives its nearest."""
        from medkg.embeddings.data.dgl_backend import dgl

        count = self.anchor_count
        heads = torch.from_numpy(np.repeat(index.entities, np.diff(index.starts)))
        graph = dgl.graph((heads, torch.from_numpy(index.answers)), num_nodes=index.entity_count)
        graph = dgl.add_self_loop(graph)  # DGL gives 0 to a node that gets no message
        anchors = graph.in_degrees().argsort(descending=True, stable=True)[:count]
        # hops * count + anchor: the least is the nearest, and then the rarest and most telling.
        unreached = float((_FARTHEST_HOPS + 1) * count)
        nearest = torch.full((index.entity_count, ANCHOR_TOKENS), unreached)
        numbers = torch.arange(len(anchors))
        nearest[anchors.flip(0), numbers % ANCHOR_TOKENS] = numbers.float()
        for _ in range(_FARTHEST_HOPS):
            nearer = torch.minimum(nearest, dgl.ops.copy_u_min(graph, nearest) + count)
            if torch.equal(nearer, nearest):
                break
            nearest = nearer
        return torch.where(nearest < unreached, nearest % count, self.padding).long().numpy()

    def _relations(self, index: AnswerIndex) -> Ints:
        order = np.argsort(index.entities, kind="stable")
        entities = index.entities[order]
        slots = np.arange(len(order)) - np.searchsorted(entities, entities)
        kept = slots < RELATION_TOKENS
        tokens = np.full((index.entity_count, RELATION_TOKENS), self.padding)
        tokens[entities[kept], slots[kept]] = self.anchor_count + index.relations[order][kept]
        return tokens
