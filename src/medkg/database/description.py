"""Searching by words, and all that the graph says of one entity."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from medkg.database.connection import Database
from medkg.database.entities import Entity
from medkg.database.links import all_links, degrees, facts_around
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.graph_schema.kinds import Kind
from medkg.io.images import ImageStore
from medkg.results import Fact

_PROPERTIES = """
MATCH (n:Entity {id: $id})
RETURN [key IN keys(n) WHERE NOT key STARTS WITH $prefix | [key, n[key]]],
       COLLECT { MATCH (n)-[:HAS_CONCENTRATION]->(c) RETURN properties(c) }
"""
_CONCENTRATION = [
    *("biospecimen", "condition", "age_group", "sex", "reported", "value", "low", "high", "unit")
]


@dataclass(frozen=True)
class Description:
    entity: Entity
    properties: dict[str, Any]
    relations: pd.DataFrame  # `relation`, `outgoing` and the `count` of all its facts
    facts: list[Fact]  # the first few of each
    concentrations: pd.DataFrame
    image: Path | None


def describe(database: Database, entity: Entity, most: int) -> Description:
    pairs, concentrations = database.read(_PROPERTIES, id=entity.id, prefix=EMBEDDING_PREFIX)[0]
    properties, links = dict(pairs), all_links(database)
    counts = zip(links, degrees(database, [entity.id], links)[entity.id], strict=True)
    held = {link: count for link, count in counts if count}
    image = properties.get("image") and ImageStore(database.settings.medkg_home).path(
        properties["image"]
    )
    return Description(
        entity,
        properties,
        pd.DataFrame(
            [(*link, held[link]) for link in held], columns=["relation", "outgoing", "count"]
        ),
        facts_around(database, entity.id, held, most),
        pd.DataFrame(concentrations, columns=_CONCENTRATION).sort_values(
            _CONCENTRATION[:2], ignore_index=True
        ),
        image if image and image.exists() else None,
    )


def count_kinds(database: Database) -> dict[str, int]:
    counts = ", ".join(f"COUNT {{ (:{kind}) }}" for kind in Kind)
    found = zip(Kind, database.read(f"RETURN [{counts}]")[0][0], strict=True)
    return {str(kind): count for kind, count in found if count}


def list_sources(database: Database) -> pd.DataFrame:
    query = "MATCH (s:Source) RETURN s.name, size(coalesce(s.unfinished, [])) = 0 ORDER BY s.name"
    return pd.DataFrame(list(map(tuple, database.read(query))), columns=["name", "complete"])
