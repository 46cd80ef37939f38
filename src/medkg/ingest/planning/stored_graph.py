"""Reading the part of the graph that a load touches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N
from medkg.graph_schema.properties import ENTITY, FACT
from medkg.ingest.stage import Claim, Properties

_PAGE = 10_000
_EACH = "UNWIND $ids AS id MATCH (n:Entity {id: id})"


@dataclass(frozen=True)
class StoredEntity:
    kind: str
    properties: Properties
    concentrations: list[str]


@dataclass(frozen=True)
class StoredFacts:
    """Facts of one relation that have the same sources and details."""

    relation: str
    sources: list[str] | None
    details: Properties
    heads: list[str]
    tails: list[str]


class StoredGraph:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.has_entities = bool(database.read("MATCH (n:Entity) RETURN 1 LIMIT 1"))

    def dates(self, ids: Sequence[str], source: str) -> dict[str, str | None]:
        """For the `ids` that exist and are not the user's own, the date of the source's record."""
        query = f"""{_EACH} WHERE n.sources IS NOT NULL
            RETURN collect([id, CASE n.record_source WHEN $source THEN n.record_date END])"""
        return {
            key: date for (pairs,) in self._paged(query, ids, source=source) for key, date in pairs
        }

    def users_own(self, ids: Sequence[str]) -> set[str]:
        query = f"{_EACH} WHERE n.sources IS NULL RETURN id"
        return {key for (key,) in self._paged(query, ids)}

    def ids_from(self, source: str) -> list[str]:
        query = "MATCH (n:Entity) WHERE $source IN n.sources RETURN collect(n.id)"
        return list(self._database.read(query, source=source)[0][0])

    def claims(self, except_source: str | None) -> Iterator[Claim]:
        query = """
            MATCH (n:Metabolite) WHERE n:Entity AND NOT coalesce(n.record_source = $source, false)
            UNWIND n.secondary_accessions AS old RETURN collect([old, n.id, n.record_date])"""
        return (Claim(*claim) for claim in self._database.read(query, source=except_source)[0][0])

    def entities(self, ids: Sequence[str]) -> dict[str, StoredEntity]:
        query = f"""{_EACH}
            RETURN id, {KIND_OF_N}, [key IN keys(n) WHERE key IN $known | [key, n[key]]],
                   [(n)-[:HAS_CONCENTRATION]->(c:Concentration) WHERE c.key IS NOT NULL | c.key]"""
        return {
            key: StoredEntity(kind, dict(pairs), concentrations)
            for key, kind, pairs, concentrations in self._paged(query, ids, known=list(ENTITY))
        }

    def facts(self, ids: Sequence[str], outgoing: bool) -> Iterator[StoredFacts]:
        arrow, head, tail = ("-[r]->", "id", "m.id") if outgoing else ("<-[r]-", "m.id", "id")
        query = f"""{_EACH} MATCH (n){arrow}(m:Entity)
            RETURN type(r), r.sources, r {{{", ".join("." + key for key in FACT)}}},
                   collect({head}), collect({tail})"""
        return (StoredFacts(*row) for row in self._paged(query, ids))

    def _paged(self, query: str, ids: Sequence[str], **parameters: Any) -> Iterator[Any]:
        for start in range(0, len(ids) if self.has_entities else 0, _PAGE):
            yield from self._database.read(query, ids=ids[start : start + _PAGE], **parameters)
