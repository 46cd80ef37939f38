"""Holds a graph as arrays, samples neighbourhoods of it with DGL, and splits its facts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from medkg.embeddings.data.triples import Ints, Mask, inverse_index
from medkg.graph_schema.relations import Relation

FAN_OUT = 500
GATE_SHARE, GATE_FACTS = 0.01, 2000
_VALID_SHARE, _VALID_FACTS = 0.05, 1500

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Subgraph:
    """A graph whose `triples` index its `ids` and `relations`."""

    ids: list[str]
    relations: list[str]
    triples: Ints

    @property
    def linked(self) -> Mask:
        """A mask of the entities that occur in at least one fact."""
        return np.bincount(self.triples[:, ::2].ravel(), minlength=len(self.ids)) > 0

    def induced(self, nodes: Ints) -> "Subgraph":
        """Return the subgraph of these nodes, in this order, with the facts between them."""
        positions = inverse_index(nodes, len(self.ids))
        heads, types, tails = self.triples.T
        triples = np.stack([positions[heads], types, positions[tails]], 1)
        triples = triples[(triples[:, 0] >= 0) & (triples[:, 2] >= 0)]
        used = np.bincount(triples[:, 1], minlength=len(self.relations)) > 0
        triples[:, 1] = (used.cumsum() - 1)[triples[:, 1]]
        ids = [self.ids[node] for node in nodes.tolist()]
        return Subgraph(ids, [self.relations[number] for number in np.flatnonzero(used)], triples)

    def around(self, centres: Sequence[int], hops: int) -> tuple["Subgraph", int]:
        """Return the subgraph within `hops` of the centres, and the number of hubs that were cut.

        A hub keeps the `FAN_OUT` neighbours whose ids hash highest, so the choice is repeatable.
        """
        import torch

        from medkg.embeddings.data.dgl_backend import dgl

        ends = tuple(torch.from_numpy(np.ascontiguousarray(self.triples.T[::2])))
        graph = dgl.to_bidirected(dgl.graph(ends, num_nodes=len(self.ids)))
        priorities = torch.from_numpy(self._id_hashes.astype(np.float64))
        graph.edata["priority"] = priorities[graph.edges()[0]]
        reached = np.zeros(len(self.ids), bool)
        frontier, capped = np.unique(centres), 0
        for _ in range(hops):
            if not len(frontier):
                break
            reached[frontier] = True
            seeds = torch.from_numpy(frontier)
            capped += int((graph.in_degrees(seeds) > FAN_OUT).sum())
            found = dgl.sampling.select_topk(graph, FAN_OUT, "priority", seeds).edges()[0].numpy()
            frontier = np.unique(found[~reached[found]])
        reached[frontier] = True
        return self.induced(np.flatnonzero(reached)), capped

    def split(self) -> tuple[Ints, Ints, Ints]:
        """Return the training, validation and gate triples, chosen by a hash of their two ends.

        All facts between two entities, or between entities linked to them by `THE_SAME_AS`, fall in
        one split, so none leaks through an inverse or a duplicate. An entity's last fact is never
        held out.
        """
        triples = self.triples
        same = np.array([name == Relation.THE_SAME_AS for name in self.relations])[triples[:, 1]]
        ends = self._twin_hashes(triples[same])[triples[:, ::2]]
        pairs = _mix(ends.min(1) ^ _mix(ends.max(1)))
        gate = self._hold_out(pairs, ~same, np.ones_like(same), GATE_SHARE, GATE_FACTS)
        valid = self._hold_out(~pairs, ~same & ~gate, ~gate, _VALID_SHARE, _VALID_FACTS)
        return triples[~gate & ~valid], triples[valid], triples[gate]

    @cached_property
    def _id_hashes(self) -> Hashes:
        digests = (hashlib.blake2b(key.encode(), digest_size=8).digest() for key in self.ids)
        return np.frombuffer(b"".join(digests), "<u8")

    def _twin_hashes(self, links: Ints) -> Hashes:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        size = len(self.ids)
        matrix = coo_array((np.ones(len(links)), (links[:, 0], links[:, 2])), shape=(size, size))
        count, groups = connected_components(matrix, directed=False)
        lowest = np.full(count, np.iinfo(np.uint64).max, np.uint64)
        np.minimum.at(lowest, groups, self._id_hashes)
        return np.asarray(lowest[groups])

    def _hold_out(self, pairs: Hashes, free: Mask, usable: Mask, share: float, most: int) -> Mask:
        held = free & (pairs < np.uint64(share * 2**64))
        if held.sum() > most:
            held &= pairs < np.partition(pairs[held], most)[most]
        ends = self.triples[:, ::2]
        remaining = np.bincount(ends[usable & ~held].ravel(), minlength=len(self.ids))
        chosen = np.flatnonzero(held)
        isolating = pairs[chosen[(remaining[ends[chosen]] == 0).any(1)]]
        held[chosen[np.isin(pairs[chosen], isolating)]] = False
        return held


def _mix(values: Hashes) -> Hashes:
    """Apply SplitMix64's finalizer."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
