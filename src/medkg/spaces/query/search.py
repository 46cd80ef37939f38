"""Finds nearest entities by the vector index and by exact scans. This module imports no torch."""

from typing import Any

import pandas as pd

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N, Entity
from medkg.errors import NotFoundError
from medkg.graph_schema.kinds import Kind
from medkg.spaces.selection import COMPOUND_FILTER, Selection
from medkg.spaces.store.registry import Space

CANDIDATES = 200  # asking the index for just k would miss some of the true k
# The index can miss the whole cluster of a rare kind, so a kind with at most this many entities is
# scanned too.
_SMALL_KIND = 3000
COLUMNS = ["id", "name", "kind", "score"]

# Properties are read only for the rows that are returned, as each may lie on a page of its own.
_RESULT = f"""
WITH n, score ORDER BY score DESC LIMIT $top
RETURN n.id AS id, coalesce(n.name, n.id), {KIND_OF_N}, score ORDER BY score DESC, id
"""


def no_vector(entity: Entity, space: Space) -> NotFoundError:
    return NotFoundError(
        f"{entity} has no vector in the space {space.name!r}: it is outside the space's selection, "
        "has neither facts nor content, or is newer than the last `medkg embed`"
    )


def nearest(
    database: Database,
    space: Space,
    subject: Entity | list[float],
    *,
    top: int,
    kind: Kind | None,
    compounds: Selection,
) -> pd.DataFrame:
    """Return the `top` entities nearest to an entity or a vector, scored (1 + cosine) / 2."""
    name, label = space.index, kind or "Entity"
    parameters: dict[str, Any] = {"top": top, "candidates": max(CANDIDATES, 4 * top)}
    parameters |= compounds.filter_parameters
    wanted = f"n:{label}" + ("" if kind == Kind.VALUE else " AND NOT n:Value")
    if isinstance(subject, Entity):
        parameters["subject"], wanted = subject.id, f"{wanted} AND n <> asked"
        start = f"""MATCH (asked:Entity {{id: $subject}}) WITH asked, asked.{name} AS vector
            WHERE vector IS NOT NULL"""
    else:
        parameters["subject"], start = subject, "WITH $subject AS vector"
    if not compounds.is_whole:
        wanted += f" AND n:Metabolite AND {COMPOUND_FILTER}"
    own = kind or (subject.kind if isinstance(subject, Entity) else Kind.METABOLITE)

    def scan(among: str) -> str:
        return f"""MATCH (n:{among}) WHERE n:Entity AND {wanted} AND n.{name} IS NOT NULL
            WITH n, vector.similarity.cosine(n.{name}, vector) AS score"""

    # With no kind, the scan covers only part of what is wanted, and must not pad a short result.
    reach = "" if kind else "WHERE score >= farthest"
    # Given a WHERE in place of its UNWIND, Neo4j would scan first and test the count after.
    search = f"""CALL (vector) {{
        CALL db.index.vector.queryNodes('{name}', $candidates, vector) YIELD node, score
        RETURN collect([node, score]) AS hits, min(score) AS farthest
    }} CALL (*) {{
        UNWIND hits AS hit WITH hit[0] AS n, hit[1] AS score WHERE {wanted} RETURN n, score
        UNION ALL
        UNWIND CASE WHEN COUNT {{ (:{own}) }} <= {_SMALL_KIND} THEN [1] END AS once
        {scan(own)} {reach} RETURN n, score
    }} WITH n, max(score) AS score"""
    rows = database.read(f"{start} {search} {_RESULT}", **parameters)
    if len(rows) < top:
        if isinstance(subject, Entity) and not database.read(f"{start} RETURN 1", **parameters):
            raise no_vector(subject, space)
        # The index filters after its search, which may leave too few.
        rows = database.read(f"{start} {scan(label)} {_RESULT}", **parameters)
    return pd.DataFrame([row.values() for row in rows], columns=COLUMNS)
