"""Reads the `(:EmbeddingSpace)` nodes, each of which points at the run that a space serves."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from medkg.database.connection import Database
from medkg.errors import InputError, NotFoundError
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.spaces.selection import Selection

_RUN_ID = re.compile(r"\d{8}_\d{6}_[0-9a-f]{8}")


@dataclass(frozen=True)
class RunPointer:
    """These properties of a space's node describe its served run. A rollback restores them all."""

    run: str
    checksum: str  # of the run's manifest
    model: str
    entity_count: int
    fact_count: int
    index: str  # the name of both the vector index and the node property
    dimension: int
    mrr: float | None = None
    modalities: list[str] | None = None  # schema 1 had neither these nor a fingerprint
    fingerprint: str | None = None

    def to_properties(self) -> dict[str, Any]:
        properties = {_PROPERTY_NAMES.get(name, name): value for name, value in vars(self).items()}
        return properties | {"property": self.index, "metric": "cosine"}

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> "RunPointer":
        values: dict[str, Any] = {
            field.name: properties.get(_PROPERTY_NAMES.get(field.name, field.name))
            for field in fields(cls)
        }
        return cls(**values)


_PROPERTY_NAMES = {"entity_count": "entities", "fact_count": "facts"}


@dataclass(frozen=True)
class Space:
    """A named set of published vectors, which covers a selection of the graph."""

    name: str
    selection: Selection
    served: RunPointer
    previous: RunPointer | None
    generation: int

    @property
    def run(self) -> str:
        return self.served.run

    @property
    def model(self) -> str:
        return self.served.model

    @property
    def dimension(self) -> int:
        return self.served.dimension

    @property
    def index(self) -> str:
        """The name of the vector index and of the node property, safe to put into Cypher."""
        return generation_name(self.served.index)


def is_run_id(text: str) -> bool:
    return bool(_RUN_ID.fullmatch(text))


def generation_name(run: str) -> str:
    """Return the name of the property and the index of the generation that a full run began.

    The name goes into the text of Cypher queries, so its form is checked.
    """
    run = run.removeprefix(EMBEDDING_PREFIX)
    if not is_run_id(run):
        raise InputError(f"{run!r} is not the id of a run")
    return EMBEDDING_PREFIX + run


def list_spaces(database: Database) -> dict[str, Space]:
    rows = database.read("MATCH (s:EmbeddingSpace) RETURN properties(s) ORDER BY s.name")
    return {properties["name"]: _space(properties) for (properties,) in rows}


def _space(properties: Mapping[str, Any]) -> Space:
    previous = properties.get("previous")
    return Space(
        properties["name"],
        Selection.from_json(properties["selection"]),
        RunPointer.from_properties(properties),
        RunPointer.from_properties(json.loads(previous)) if previous else None,
        properties["generation"],
    )


def find_space(database: Database, name: str) -> Space:
    spaces = list_spaces(database)
    if name not in spaces:
        remedy = f"there are: {', '.join(spaces)}" if spaces else "run `medkg embed` first"
        raise NotFoundError(f"no embedding space is called {name!r}; {remedy}")
    return spaces[name]


def claim_name(database: Database, name: str | None, selection: Selection) -> tuple[str, Selection]:
    """Return the space's name and selection. An existing space keeps its own selection."""
    name = selection.default_name if name is None else name
    if not name.strip() or len(name) > 100:
        raise InputError("a space's name must have 1 to 100 characters")
    existing = list_spaces(database).get(name)
    covered = existing.selection if existing else Selection() if name == "default" else selection
    if not selection.is_whole and selection != covered:
        what = "the whole graph" if covered.is_whole else f"another part, {covered.to_json()}"
        raise InputError(f"the space {name!r} is for {what}: give this part a name of its own")
    return name, covered


def entities_with_vector(database: Database, name: str) -> list[str]:
    """Return the ids of the entities that have a vector of the generation of that name."""
    query = f"MATCH (n:Entity) WHERE n.{name} IS NOT NULL RETURN collect(n.id)"
    return list(database.read(query)[0][0])
