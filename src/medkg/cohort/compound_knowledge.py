"""Looks up a study's compounds in the graph: their vectors, pathways and diseases."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.database.connection import Database
from medkg.spaces.store.registry import Space

_MAX_SPECIES = 20  # lipid species averaged for one sum composition
_MAX_LINKS = 5  # pathways or diseases listed for one compound
_VECTORS_QUERY = """
UNWIND $ids AS id MATCH (n:Entity {id: id}) WHERE n[$property] IS NOT NULL RETURN id, n[$property]
"""
# Sorting by degree puts general pathways before the copies that HMDB has for each lipid.
_LINKS_QUERY = """
UNWIND $ids AS id MATCH (n:Entity {{id: id}})
RETURN id, COLLECT {{
  MATCH (n)-[:{types}]->(m:Entity) WITH DISTINCT m LIMIT 500
  RETURN toString(coalesce(m.name, m.id)) ORDER BY COUNT {{ (m)<--() }} DESC, m.id LIMIT $shown }}
"""
_RELATIONSHIP_TYPES = {
    "pathways": "HAS_PATHWAY",
    "diseases": "HAS_DISEASE|UPREGULATED_IN|DOWNREGULATED_IN",
}


def compound_vectors(
    database: Database, space: Space, compounds: Collection[Sequence[str]]
) -> Matrix:
    """Return a unit vector for each compound, which is given as the ids of its entities.

    A lipid sum composition gets the mean direction of its species. A compound that is not in the
    space gets a zero vector.
    """
    ids = sorted({key for species in compounds for key in species[:_MAX_SPECIES]})
    by_id = dict(map(tuple, database.read(_VECTORS_QUERY, ids=ids, property=space.index)))
    vectors = np.zeros((len(compounds), space.dimension))
    for row, species in enumerate(compounds):
        vectors[row] = np.sum([by_id[key] for key in species[:_MAX_SPECIES] if key in by_id], 0)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))


def add_pathways_and_diseases(
    database: Database, rows: pd.DataFrame, compounds: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """Return `rows` with columns of the pathways and diseases of the compound in `id`.

    A lipid sum composition gets those of its first species.
    """
    ids = [compounds[key][0] for key in rows["id"]]
    columns = {}
    for column, types in _RELATIONSHIP_TYPES.items():
        query = _LINKS_QUERY.format(types=types)
        linked_names = dict(
            map(tuple, database.read(query, ids=sorted(set(ids)), shown=_MAX_LINKS))
        )
        columns[column] = [linked_names.get(key, []) for key in ids]
    return rows.assign(**columns)
