"""The entity vectors that MKGM learned to predict, which a model keeps so as to outlive them.

A full retraining gives the space new coordinates, in which MKGM's predictions mean nothing.
This module loads no torch, as `refresh` uses it.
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
    ids: list[str]
    vectors: Floats  # of unit length

    @classmethod
    def of_generation(cls, database: Database, index: str, dimension: int) -> "EntityVectors":
        """Read a generation from the graph. There are no vectors if it has been cleared."""
        rows = database.read(_VECTORS, property=generation_name(index))
        vectors = np.array([vector for _, vector in rows], np.float32).reshape(-1, dimension)
        return cls([key for key, _ in rows], _unit(vectors))

    def extended_to(self, current: "EntityVectors") -> "EntityVectors":
        """Return the entities of a later generation, in these coordinates.

        An entity that has been added since is placed by a least-squares map between the two.
        """
        rows = {key: row for row, key in enumerate(self.ids)}
        shared = np.array([key in rows for key in current.ids], bool)
        known = self.vectors[[rows[key] for key in current.ids if key in rows]]
        vectors = current.vectors @ np.linalg.lstsq(current.vectors[shared], known)[0]
        vectors[shared] = known
        return EntityVectors(current.ids, _unit(vectors))

    def nearest(self, queries: Floats, count: int) -> list[dict[str, float]]:
        """For each query, return the cosine of its nearest entities by their ids."""
        found = []
        for query in _unit(queries):
            cosines = self.vectors @ query
            rows = np.argsort(-cosines, kind="stable")[:count].tolist()
            found.append({self.ids[row]: float(cosines[row]) for row in rows})
        return found


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
