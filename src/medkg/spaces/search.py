"""Nearest entities, from the Neo4j vector index. This module loads no torch."""

from typing import Any

import pandas as pd

from medkg.database.connection import Database
from medkg.database.lookup import KIND_OF_N, Entity
from medkg.errors import NotFoundError
from medkg.graph_schema.kinds import Kind
from medkg.spaces.registry import Space
from medkg.spaces.selection import PASSES, Selection

CANDIDATES = 200  # asking the index for just k would miss some of the true k
COLUMNS = ["id", "name", "kind", "score"]

_RESULT = f"""
WITH n, score ORDER BY score DESC, n.id LIMIT $top
RETURN n.id, coalesce(n.name, n.id), {KIND_OF_N}, score
"""


def stored_vector(database: Database, space: Space, entity: Entity) -> list[float]:
    query = "MATCH (n:Entity {id: $id}) WHERE n[$property] IS NOT NULL RETURN n[$property]"
    for (vector,) in database.read(query, id=entity.id, property=space.index):
        return list(vector)
    raise no_vector(entity, space)


def no_vector(entity: Entity, space: Space) -> NotFoundError:
    return NotFoundError(
        f"{entity} has no vector in the space {space.name!r}: it is outside the space's selection, "
        "has neither facts nor content, or is newer than the last `medkg embed`"
    )


def nearest(
    database: Database,
    space: Space,
    vector: list[float],
    *,
    top: int,
    kind: Kind | None,
    compounds: Selection,
    besides: str | None,
) -> pd.DataFrame:
    """`score` is the index's: (1 + cosine) / 2."""
    name, label = space.index, kind or "Entity"
    wanted = f"n:{label} AND n.id <> $besides" + ("" if kind == Kind.VALUE else " AND NOT n:Value")
    if not compounds.is_whole:
        wanted += f" AND n:Metabolite AND {PASSES}"
    parameters: dict[str, Any] = compounds.filter_parameters | {
        "vector": vector,
        "top": top,
        "besides": besides or "",
        "candidates": max(CANDIDATES, 4 * top),
    }
    search = (
        f"CALL db.index.vector.queryNodes('{name}', $candidates, $vector) YIELD node AS n, score"
    )
    rows = database.read(f"{search} WHERE {wanted} {_RESULT}", **parameters)
    if len(rows) < top:
        # The index filters after its search, so a rare kind takes an exact scan of that kind.
        scan = f"""MATCH (n:{label}) WHERE n:Entity AND {wanted} AND n.{name} IS NOT NULL
            WITH n, vector.similarity.cosine(n.{name}, $vector) AS score"""
        rows = database.read(f"{scan} {_RESULT}", **parameters)
    return pd.DataFrame([row.values() for row in rows], columns=COLUMNS)
