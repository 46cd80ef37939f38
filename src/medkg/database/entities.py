"""This module defines an entity, and the Cypher fragments that many queries on entities share."""

from dataclasses import dataclass

from medkg.graph_schema import NAME_INDEX
from medkg.graph_schema.kinds import Kind

# This expression gives the kind label of node `n`, whatever other labels a user gave it.
KIND_OF_N = f"coalesce([l IN labels(n) WHERE l IN {[str(k) for k in Kind]}][0], '{Kind.CONCEPT}')"
NAME_SEARCH = f"CALL db.index.fulltext.queryNodes('{NAME_INDEX}', $search) YIELD node AS n"
# Filling the index once a first load's entities are in is quicker than updating it for each.
CREATE_NAME_INDEX = (
    f"CREATE FULLTEXT INDEX {NAME_INDEX} IF NOT EXISTS FOR (n:Entity) ON EACH [n.name, n.aliases]"
)


@dataclass(frozen=True)
class Entity:
    """An entity is a node of the graph, given by its unique id, its name and its kind."""

    id: str
    name: str
    kind: str

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"
