"""Indexes triples as (entity, relation) queries with their known answers."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]


def both_directions(triples: Ints, relation_count: int) -> Ints:
    """Append (t, r + R, h) for each (h, r, t), so that every query asks for a tail."""
    inverse = triples[:, ::-1] + np.array([0, relation_count, 0])
    return np.concatenate([triples, inverse])


class AnswerIndex:
    """An index of the known answers to each query, in both directions.

    Query i is (`entities[i]`, `relations[i]`), and its answers are `answers[starts[i]:starts[i +
    1]]`. Queries are sorted by relation and then by entity.
    """

    def __init__(self, triples: Ints, entity_count: int, relation_count: int) -> None:
        directed = both_directions(triples, relation_count)
        keys = directed[:, 1] * entity_count + directed[:, 0]
        order = np.argsort(keys, kind="stable")
        self.entity_count = entity_count
        self.relation_count = relation_count
        self.keys, counts = np.unique(keys, return_counts=True)
        self.relations, self.entities = np.divmod(self.keys, entity_count)
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        self.answers = directed[order, 2]

    def known(self, entities: Ints, relations: Ints) -> tuple[Ints, Ints]:
        """Return every known answer to the given queries, as (position of the query, answer)."""
        keys = relations * self.entity_count + entities
        first = self.starts[np.searchsorted(self.keys, keys, side="left")]
        counts = self.starts[np.searchsorted(self.keys, keys, side="right")] - first
        rows = np.repeat(np.arange(len(keys)), counts)
        offsets = np.repeat(first - np.cumsum(counts) + counts, counts)
        return rows, self.answers[offsets + np.arange(len(rows))]


def inverse_index(rows: Ints, count: int) -> Ints:
    """Return the position in `rows` of each number below `count`, or -1 if it is absent."""
    positions = np.full(count, -1)
    positions[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    return positions
