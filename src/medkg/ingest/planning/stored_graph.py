"""This module reads the part of the graph that a load touches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N
from medkg.graph_schema.properties import ENTITY, FACT
from medkg.ingest.stage import AccessionClaim, Properties

_PAGE_SIZE = 10_000
_MATCH_IDS = "UNWIND $ids AS id MATCH (n:Entity {id: id})"


@dataclass(frozen=True)
class StoredEntity:
    """A stored entity is a node's kind, its medkg properties and its concentrations' keys."""

    kind: str
    properties: Properties
    concentrations: list[str]


@dataclass(frozen=True)
class StoredFacts:
    """This is a group of stored facts with the same relation, sources and properties."""

    relation: str
    sources: list[str] | None
    details: Properties
    heads: list[str]
    tails: list[str]


class StoredGraph:
    """A stored graph answers a plan's questions about what the database holds now."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.has_entities = bool(database.read("MATCH (n:Entity) RETURN 1 LIMIT 1"))

    def dates(self, ids: Sequence[str], source: str) -> dict[str, str | None]:
        """Return the date of the source's record for each stored id that a load created."""
        query = f"""{_MATCH_IDS} WHERE n.sources IS NOT NULL
            RETURN collect([id, CASE n.record_source WHEN $source THEN n.record_date END])"""
        return {
            key: date for (pairs,) in self._paged(query, ids, source=source) for key, date in pairs
        }

    def user_created_ids(self, ids: Sequence[str]) -> set[str]:
        """Return the ids of the entities that the user created, which have no `sources`."""
        query = f"{_MATCH_IDS} WHERE n.sources IS NULL RETURN id"
        return {key for (key,) in self._paged(query, ids)}

    def ids_from(self, source: str) -> list[str]:
        """Return the ids of all entities that have this source."""
        query = "MATCH (n:Entity) WHERE $source IN n.sources RETURN collect(n.id)"
        return list(self._database.read(query, source=source)[0][0])

    def claims(self, except_source: str | None) -> Iterator[AccessionClaim]:
        """Return the secondary accessions of stored records, except those of one source."""
        query = """
            MATCH (n:Metabolite) WHERE n:Entity AND NOT coalesce(n.record_source = $source, false)
            UNWIND n.secondary_accessions AS old RETURN collect([old, n.id, n.record_date])"""
        return (
            AccessionClaim(*claim)
            for claim in self._database.read(query, source=except_source)[0][0]
        )

    def entities(self, ids: Sequence[str]) -> dict[str, StoredEntity]:
        """Return the stored entity for each of the ids that exists."""
        query = f"""{_MATCH_IDS}
            RETURN id, {KIND_OF_N}, [key IN keys(n) WHERE key IN $known | [key, n[key]]],
                   [(n)-[:HAS_CONCENTRATION]->(c:Concentration) WHERE c.key IS NOT NULL | c.key]"""
        return {
            key: StoredEntity(kind, dict(pairs), concentrations)
            for key, kind, pairs, concentrations in self._paged(query, ids, known=list(ENTITY))
        }

    def facts(self, ids: Sequence[str], outgoing: bool) -> Iterator[StoredFacts]:
        """Return the facts that start at these entities, or with `outgoing=False` end at them."""
        arrow, head, tail = ("-[r]->", "id", "m.id") if outgoing else ("<-[r]-", "m.id", "id")
        query = f"""{_MATCH_IDS} MATCH (n){arrow}(m:Entity)
            RETURN type(r), r.sources, r {{{", ".join("." + key for key in FACT)}}},
                   collect({head}), collect({tail})"""
        return (StoredFacts(*row) for row in self._paged(query, ids))

    def _paged(self, query: str, ids: Sequence[str], **parameters: Any) -> Iterator[Any]:
        for start in range(0, len(ids) if self.has_entities else 0, _PAGE_SIZE):
            yield from self._database.read(query, ids=ids[start : start + _PAGE_SIZE], **parameters)
