"""What the graph knows of a study's compounds: their vectors, pathways and diseases."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.database.connection import Database
from medkg.spaces.store.registry import Space

_MOST_SPECIES, _SHOWN = 20, 5
_VECTORS = """
UNWIND $ids AS id MATCH (n:Entity {id: id}) WHERE n[$property] IS NOT NULL RETURN id, n[$property]
"""
# The best-connected first, which passes over per-lipid copies of a pathway.
_LINKED = """
UNWIND $ids AS id MATCH (n:Entity {{id: id}})
RETURN id, COLLECT {{
  MATCH (n)-[:{types}]->(m:Entity) WITH DISTINCT m LIMIT 500
  RETURN toString(coalesce(m.name, m.id)) ORDER BY COUNT {{ (m)<--() }} DESC, m.id LIMIT $shown }}
"""
_LINKS = {"pathways": "HAS_PATHWAY", "diseases": "HAS_DISEASE|UPREGULATED_IN|DOWNREGULATED_IN"}


def compound_vectors(
    database: Database, space: Space, compounds: Collection[Sequence[str]]
) -> Matrix:
    """At unit length: the mean of each one's species. One that the space lacks is zero."""
    ids = sorted({key for species in compounds for key in species[:_MOST_SPECIES]})
    found = dict(map(tuple, database.read(_VECTORS, ids=ids, property=space.index)))
    vectors = np.zeros((len(compounds), space.dimension))
    for row, species in enumerate(compounds):
        vectors[row] = np.sum([found[key] for key in species[:_MOST_SPECIES] if key in found], 0)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))


def explain(
    database: Database, rows: pd.DataFrame, compounds: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """`rows` with the pathways and diseases of each `id`; a sum composition's first species'."""
    ids = [compounds[key][0] for key in rows["id"]]
    columns = {}
    for title, types in _LINKS.items():
        query = _LINKED.format(types=types)
        found = dict(map(tuple, database.read(query, ids=sorted(set(ids)), shown=_SHOWN)))
        columns[title] = [found.get(key, []) for key in ids]
    return rows.assign(**columns)
