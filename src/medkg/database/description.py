"""This module describes one entity in full, and summarises the graph's kinds and sources."""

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
_CONCENTRATION_COLUMNS = [
    *("biospecimen", "condition", "age_group", "sex", "reported", "value", "low", "high", "unit")
]


@dataclass(frozen=True)
class Description:
    """A description holds what the graph says about one entity.

    Attributes:
        entity: The entity's id, name and kind.
        properties: The node's properties, without its embedding vectors.
        relations: One row for each relation and direction that the entity has facts in, with the
            columns `relation`, `outgoing` (whether the entity is the head) and `count`.
        facts: The first few facts of each row of `relations`.
        concentrations: One row for each measured concentration, with the columns `biospecimen`,
            `condition`, `age_group`, `sex`, `reported` (the source's text), `value`, `low`, `high`
            and `unit`.
        image: The path of the entity's image in the home, or None if it has none there.
    """

    entity: Entity
    properties: dict[str, Any]
    relations: pd.DataFrame
    facts: list[Fact]
    concentrations: pd.DataFrame
    image: Path | None


def describe(database: Database, entity: Entity, most: int) -> Description:
    """Describe an entity, with at most `most` facts for each relation and direction."""
    pairs, concentrations = database.read(_PROPERTIES, id=entity.id, prefix=EMBEDDING_PREFIX)[0]
    properties, links = dict(pairs), all_links(database)
    counts = zip(links, degrees(database, [entity.id], links)[entity.id], strict=True)
    fact_counts = {link: count for link, count in counts if count}
    image = properties.get("image") and ImageStore(database.settings.medkg_home).path(
        properties["image"]
    )
    return Description(
        entity,
        properties,
        pd.DataFrame(
            [(*link, fact_counts[link]) for link in fact_counts],
            columns=["relation", "outgoing", "count"],
        ),
        facts_around(database, entity.id, fact_counts, most),
        pd.DataFrame(concentrations, columns=_CONCENTRATION_COLUMNS).sort_values(
            _CONCENTRATION_COLUMNS[:2], ignore_index=True
        ),
        image if image and image.exists() else None,
    )


def count_kinds(database: Database) -> dict[str, int]:
    """Return the number of entities of each built-in kind that the graph has."""
    counts = ", ".join(f"COUNT {{ (:{kind}) }}" for kind in Kind)
    kind_counts = zip(Kind, database.read(f"RETURN [{counts}]")[0][0], strict=True)
    return {str(kind): count for kind, count in kind_counts if count}


def list_sources(database: Database) -> pd.DataFrame:
    """Return each source's `name`, and whether all of its loads are `complete`."""
    query = "MATCH (s:Source) RETURN s.name, size(coalesce(s.unfinished, [])) = 0 ORDER BY s.name"
    return pd.DataFrame(list(map(tuple, database.read(query))), columns=["name", "complete"])
