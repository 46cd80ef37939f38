"""Holds the Cypher of question answering. Facts have no vectors, so they are read each time."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N, Entity
from medkg.database.links import FACT, NAME_OF
from medkg.graph_schema import NAME_INDEX
from medkg.results import Fact
from medkg.spaces.store.registry import Space

NameCandidate = tuple[Entity, list[str]]  # an entity, and the synonyms by which a question names it

NEIGHBOURS = 10  # the number of entities that a search returns
_CANDIDATES = 50  # the approximate index is asked for more, to improve its recall
_MAX_FACTS_PER_HEAD = 500
_BATCH_SIZE = 200
_IS_FACT = "type(r) <> 'THE_SAME_AS' AND t.id IS :: STRING NOT NULL"
_FACTS_OF_HEADS = f"""
UNWIND $ids AS id MATCH (h:Entity {{id: id}})
CALL (h) {{ MATCH (h)-[r]->(t:Entity) WHERE {_IS_FACT} RETURN r, t LIMIT $fan_out }}
RETURN collect({FACT})
"""
_HEADS_IN_SPACE = """
MATCH (h:Entity) WHERE h[$property] IS NOT NULL AND NOT h:Image AND NOT h:Finding
  AND coalesce(h.language, $language) = $language
RETURN collect(h.id)
"""
_NEAREST_ENTITIES = f"""
UNWIND range(0, size($vectors) - 1) AS i
CALL (i) {{
  CALL db.index.vector.queryNodes($index, {_CANDIDATES}, $vectors[i]) YIELD node, score
  WITH node, score LIMIT {NEIGHBOURS}
  RETURN collect([node.id, 2 * score - 1]) AS found
}}
RETURN found ORDER BY i
"""
_NAMED_ENTITIES = f"""
CALL () {{
  UNWIND $searches AS search
  CALL db.index.fulltext.queryNodes('{NAME_INDEX}', search, {{limit: 60}}) YIELD node AS n RETURN n
  UNION UNWIND $ids AS id MATCH (n:Entity {{id: id}}) RETURN n
}}
WITH n WHERE n.id IS :: STRING NOT NULL
RETURN collect([n.id, {NAME_OF.format("n")}, {KIND_OF_N},
                [alias IN coalesce(n.aliases, []) WHERE toLower(alias) IN $spellings]])
"""


def facts_from(database: Database, heads: Iterable[str]) -> list[Fact]:
    """Return the facts whose head has one of these ids, sorted and capped for each head."""
    rows = database.read(_FACTS_OF_HEADS, ids=list(heads), fan_out=_MAX_FACTS_PER_HEAD)[0][0]
    return [Fact(*row) for row in sorted(set(map(tuple, rows)))]


def facts_of_space(database: Database, space: Space, language: str) -> list[Fact]:
    """Return the facts of the space's entities in one language, except images and findings."""
    heads = database.read(_HEADS_IN_SPACE, property=space.index, language=language)[0][0]
    return facts_from(database, heads)


def nearest_entities(
    database: Database, space: Space, vectors: NDArray[np.float32]
) -> list[dict[str, float]]:
    """Return for each vector the ids of its nearest entities, with their cosine similarity."""
    neighbours = []
    for start in range(0, len(vectors), _BATCH_SIZE):
        batch = vectors[start : start + _BATCH_SIZE].tolist()
        rows = database.read(_NEAREST_ENTITIES, index=space.index, vectors=batch)
        neighbours += [dict(row[0]) for row in rows]
    return neighbours


def named_entities(
    database: Database, searches: list[str], spellings: list[str], ids: list[str]
) -> list[NameCandidate]:
    """Return the full-text hits and the `ids`, each with its synonyms among `spellings`."""
    rows = database.read(_NAMED_ENTITIES, searches=searches, spellings=spellings, ids=ids)[0][0]
    return [(Entity(key, name, kind), synonyms) for key, name, kind, synonyms in rows]
