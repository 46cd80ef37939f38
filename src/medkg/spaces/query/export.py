"""Exports facts and vectors as files for other tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N
from medkg.io.tables import write_table
from medkg.progress import Progress
from medkg.spaces.store.registry import Space

_PAGE = 2000
_EACH = "UNWIND $ids AS id MATCH (n:Entity {id: id})"


def export_triples(database: Database, path: Path, progress: Progress) -> int:
    """Write every fact and return their number. A TSV has no header, as PyKEEN expects."""
    schema = pa.schema([(name, pa.string()) for name in ("head", "relation", "tail")])
    query = f"""{_EACH} MATCH (n)-[r]->(t:Entity) WHERE t.id IS :: STRING NOT NULL
        RETURN collect(id), collect(type(r)), collect(t.id)"""
    order = [(name, "ascending") for name in schema.names]
    tables = (
        pa.table(page, schema=schema).sort_by(order) for page in _pages(database, query, progress)
    )
    return write_table(path, schema, tables, header=False)


def export_vectors(database: Database, space: Space, path: Path, progress: Progress) -> int:
    """Write each entity's id, name, kind and vector, and return their number."""
    texts = [(name, pa.string()) for name in ("id", "name", "kind")]
    schema = pa.schema([*texts, ("vector", pa.list_(pa.float32(), space.dimension))])
    name = space.index
    query = f"""{_EACH} WHERE n.{name} IS NOT NULL
        RETURN collect(id), collect(toString(coalesce(n.name, id))), collect({KIND_OF_N}),
               collect(n.{name})"""
    tables = (pa.table(page, schema=schema) for page in _pages(database, query, progress))
    return write_table(path, schema, tables, header=True)


def _pages(database: Database, query: str, progress: Progress) -> Iterator[list[Any]]:
    everything = "MATCH (n:Entity) WHERE n.id IS :: STRING NOT NULL RETURN collect(n.id)"
    ids = sorted(database.read(everything)[0][0])
    for start in range(0, len(ids), _PAGE):
        progress("Exporting", start, len(ids))
        yield list(database.read(query, ids=ids[start : start + _PAGE])[0])
