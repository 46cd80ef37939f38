"""The Cypher of question answering. Facts have no vectors, so they are always read live."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N, Entity
from medkg.database.links import FACT, NAME_OF
from medkg.graph_schema import NAME_INDEX
from medkg.results import Fact
from medkg.spaces.store.registry import Space

Named = tuple[Entity, list[str]]  # an entity, and the synonyms by which a question names it

NEAREST = 10
_CANDIDATES = 50
_BATCH = 200
_STATED = "type(r) <> 'THE_SAME_AS' AND t.id IS :: STRING NOT NULL"
_FROM = f"""
UNWIND $ids AS id MATCH (h:Entity {{id: id}})
CALL (h) {{ MATCH (h)-[r]->(t:Entity) WHERE {_STATED} RETURN r, t LIMIT $fan_out }}
RETURN collect({FACT})
"""
_EVERY = """
MATCH (h:Entity) WHERE h[$property] IS NOT NULL AND NOT h:Image AND NOT h:Finding
  AND coalesce(h.language, $language) = $language
RETURN collect(h.id)
"""
_NEAREST = f"""
UNWIND range(0, size($vectors) - 1) AS i
CALL (i) {{
  CALL db.index.vector.queryNodes($index, {_CANDIDATES}, $vectors[i]) YIELD node, score
  WITH node, score LIMIT {NEAREST}
  RETURN collect([node.id, 2 * score - 1]) AS found
}}
RETURN found ORDER BY i
"""
_NAMED = f"""
CALL () {{
  UNWIND $searches AS search
  CALL db.index.fulltext.queryNodes('{NAME_INDEX}', search, {{limit: 60}}) YIELD node AS n RETURN n
  UNION UNWIND $ids AS id MATCH (n:Entity {{id: id}}) RETURN n
}}
WITH n WHERE n.id IS :: STRING NOT NULL
RETURN collect([n.id, {NAME_OF.format("n")}, {KIND_OF_N},
                [alias IN coalesce(n.aliases, []) WHERE toLower(alias) IN $spellings]])
"""
FAN_OUT = 500


def facts_from(database: Database, heads: Iterable[str]) -> list[Fact]:
    rows = database.read(_FROM, ids=list(heads), fan_out=FAN_OUT)[0][0]
    return [Fact(*row) for row in sorted(set(map(tuple, rows)))]


def facts_of_space(database: Database, space: Space, language: str) -> list[Fact]:
    heads = database.read(_EVERY, property=space.index, language=language)[0][0]
    return facts_from(database, heads)


def nearest_entities(
    database: Database, space: Space, vectors: NDArray[np.float32]
) -> list[dict[str, float]]:
    """For each vector, return the cosine of its nearest entities in the vector index, by id."""
    found = []
    for start in range(0, len(vectors), _BATCH):
        batch = vectors[start : start + _BATCH].tolist()
        found += [dict(row[0]) for row in database.read(_NEAREST, index=space.index, vectors=batch)]
    return found


def named_entities(
    database: Database, searches: list[str], spellings: list[str], ids: list[str]
) -> list[Named]:
    """Return the full-text hits and the `ids`, each with its synonyms among `spellings`."""
    rows = database.read(_NAMED, searches=searches, spellings=spellings, ids=ids)[0][0]
    return [(Entity(key, name, kind), synonyms) for key, name, kind, synonyms in rows]
