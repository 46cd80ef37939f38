"""Defines the part of the graph that a space covers, or that a search may return."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from rapidfuzz import process

from medkg.database.connection import Database
from medkg.errors import InputError, NotFoundError
from medkg.graph_schema.identifiers import relation_type
from medkg.graph_schema.kinds import STATUS_FILTERS, Kind
from medkg.io.text import name_key
from medkg.naming.resolver import find_entity

Names = str | Iterable[str]

# This condition tests whether the compound `n` passes the status and biospecimen filters.
COMPOUND_FILTER = """($statuses = [] OR coalesce(n.status IN $statuses, false))
AND ($biospecimens = []
    OR EXISTS { (n)-[:HAS_BIOSPECIMEN_LOCATION]->(b) WHERE b.id IN $biospecimens })"""


@dataclass(frozen=True)
class Selection:
    """A part of the graph, given by ids and relationship types. An empty field selects all."""

    around: tuple[str, ...] = ()
    hops: int = 0
    sources: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    biospecimens: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  # left out, with the entities that are `THE_SAME_AS` them

    @property
    def is_whole(self) -> bool:
        return self == Selection()

    @property
    def filter_parameters(self) -> dict[str, Any]:
        return {"statuses": list(self.statuses), "biospecimens": list(self.biospecimens)}

    @property
    def default_name(self) -> str:
        if self.is_whole:
            return "default"
        return f"part-{hashlib.sha256(self.to_json().encode()).hexdigest()[:8]}"

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in asdict(self).items() if value})

    @classmethod
    def from_json(cls, text: str) -> "Selection":
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in json.loads(text).items()
        }
        return cls(**fields)


def resolve_selection(
    database: Database,
    *,
    around: Names = (),
    hops: int | None = None,
    source: Names = (),
    relation: Names = (),
    status: Names = (),
    biospecimen: Names = (),
    without: Names = (),
) -> Selection:
    """Resolve the user's names to a selection. A name that matches nothing is an error."""
    centres = {find_entity(database, name).id for name in _each(around)}
    if hops is not None and (hops < 1 or not centres):
        raise InputError("hops must be at least 1, and needs an entity to be around")
    statuses: set[str] = set()
    for name in _each(status):
        statuses.update(STATUS_FILTERS[_one_of("status", name.lower(), list(STATUS_FILTERS))])
    return Selection(
        around=tuple(sorted(centres)),
        hops=(hops or 2) if centres else 0,
        sources=tuple(sorted({_source(database, name) for name in _each(source)})),
        relations=tuple(sorted({find_relation(database, name) for name in _each(relation)})),
        statuses=tuple(sorted(statuses)),
        biospecimens=tuple(sorted({_biospecimen(database, name) for name in _each(biospecimen)})),
        without=tuple(sorted({find_entity(database, name).id for name in _each(without)})),
    )


def find_relation(database: Database, name: str) -> str:
    """Return the relationship type that a name means, in any case."""
    types = [found for (found,) in database.read("CALL db.relationshipTypes()")]
    if name in types:
        return name
    by_spelling = {relation_type(found): found for found in types}
    return str(by_spelling[_one_of("relation", relation_type(name), list(by_spelling))])


def _source(database: Database, name: str) -> str:
    sources = [found for (found,) in database.read("MATCH (s:Source) RETURN s.name")]
    return _one_of("source", name, sources)


def _biospecimen(database: Database, name: str) -> str:
    """Find a biospecimen's id. Both `CSF` and `cerebrospinal fluid` find the same one."""
    rows = database.read(f"MATCH (n:{Kind.BIOSPECIMEN}) WHERE n:Entity RETURN n.id, n.name")
    for identity, known in rows:
        if name_key(name) in map(name_key, (known, identity, *known.split("("))):
            return str(identity)
    return _one_of("biospecimen", name, [known for _, known in rows])


def _one_of(what: str, name: str, known: list[str]) -> str:
    if name not in known:
        near = [found for found, _, _ in process.extract(name, known, limit=12)]
        raise NotFoundError(f"unknown {what} {name!r}; there are: {', '.join(near) or 'none'}")
    return name


def _each(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
