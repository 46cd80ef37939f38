"""Holds a copy of the entity vectors that MKGM was trained to predict.

A full retraining gives the space new coordinates, in which MKGM's predictions mean nothing, so a
model keeps this copy. The module does not import torch, because `medkg refresh` uses it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from medkg.database.connection import Database
from medkg.spaces.store.registry import generation_name

_VECTORS = """
MATCH (n:Entity) WHERE n[$property] IS NOT NULL AND n.id IS :: STRING NOT NULL
RETURN n.id, n[$property] ORDER BY n.id
"""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class EntityVectors:
    """The vectors of one generation of a space, held in memory."""

    ids: list[str]
    vectors: Floats  # a row of unit length for each id

    @classmethod
    def from_index(cls, database: Database, index: str, dimension: int) -> "EntityVectors":
        """Read the vectors of an index's generation. The result is empty if it was cleared."""
        rows = database.read(_VECTORS, property=generation_name(index))
        vectors = np.array([vector for _, vector in rows], np.float32).reshape(-1, dimension)
        return cls([key for key, _ in rows], _normalize(vectors))

    def extended_to(self, current: "EntityVectors") -> "EntityVectors":
        """Return the entities of a later generation, in these coordinates.

        An entity that has been added since is placed by a least-squares map between the two.
        """
        rows = {key: row for row, key in enumerate(self.ids)}
        shared = np.array([key in rows for key in current.ids], bool)
        known = self.vectors[[rows[key] for key in current.ids if key in rows]]
        vectors = current.vectors @ np.linalg.lstsq(current.vectors[shared], known)[0]
        vectors[shared] = known
        return EntityVectors(current.ids, _normalize(vectors))

    def nearest(self, queries: Floats, count: int) -> list[dict[str, float]]:
        """Return for each query the ids of its nearest entities, with their cosine similarity."""
        neighbours = []
        for query in _normalize(queries):
            cosines = self.vectors @ query
            rows = np.argsort(-cosines, kind="stable")[:count].tolist()
            neighbours.append({self.ids[row]: float(cosines[row]) for row in rows})
        return neighbours


def _normalize(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
