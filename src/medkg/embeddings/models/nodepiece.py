"""Implements NodePiece, which builds entities' vectors from a small vocabulary of tokens."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from medkg.embeddings.data.triples import AnswerIndex, Ints
from medkg.embeddings.models.distmult import DistMult
from medkg.embeddings.sparse_embedding import SparseEmbedding

ANCHOR_TOKENS, RELATION_TOKENS = 20, 12
_MAX_ANCHORS = 20_000
_MAX_HOPS = 12


class NodePiece(DistMult):
    """NodePiece is DistMult on entities that are tokenized by `NodePieceEmbedding` (Galkin et al.
    2022).
    """

    regularization = 0.002
    logit_scale = 4.0
    learning_rate = 0.1


class NodePieceEmbedding(nn.Module):
    """An entity is the mean of the vectors of its near anchors and of the relations around it."""

    tokens: Tensor

    def __init__(self, entity_count: int, relation_count: int, dimension: int) -> None:
        super().__init__()
        self.anchor_count = min(max(entity_count // 10, ANCHOR_TOKENS), _MAX_ANCHORS)
        self.padding = self.anchor_count + 2 * relation_count
        self.table = SparseEmbedding(torch.randn(self.padding + 1, dimension) * 0.5)
        shape = (entity_count, ANCHOR_TOKENS + RELATION_TOKENS)
        self.register_buffer("tokens", torch.full(shape, self.padding, dtype=torch.int32))

    def forward(self, ids: Tensor) -> Tensor:
        distinct, positions = self.tokens[ids].long().unique(return_inverse=True)
        return embedding_bag(positions, self.table(distinct), mode="mean")

    def tokenize(self, index: AnswerIndex) -> None:
        spelled = np.concatenate([self._anchors(index), self._relations(index)], axis=1)
        self.tokens.copy_(torch.from_numpy(spelled))

    def _anchors(self, index: AnswerIndex) -> Ints:
        """Group the best-connected entities, and find each entity's nearest in each group."""
        from medkg.embeddings.data.dgl_backend import dgl

        count = self.anchor_count
        heads = torch.from_numpy(np.repeat(index.entities, np.diff(index.starts)))
        graph = dgl.graph((heads, torch.from_numpy(index.answers)), num_nodes=index.entity_count)
        graph = dgl.add_self_loop(graph)  # DGL gives 0 to a node that gets no message
        anchors = graph.in_degrees().argsort(descending=True, stable=True)[:count]
        # Each value is hops * count + anchor, so the minimum is the nearest anchor, and among
        # equally near ones the rarest.
        unreached = float((_MAX_HOPS + 1) * count)
        nearest = torch.full((index.entity_count, ANCHOR_TOKENS), unreached)
        numbers = torch.arange(len(anchors))
        nearest[anchors.flip(0), numbers % ANCHOR_TOKENS] = numbers.float()
        for _ in range(_MAX_HOPS):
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
