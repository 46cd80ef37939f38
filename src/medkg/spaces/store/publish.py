"""Makes a space serve a run's vectors, in such a way that no reader sees two runs mixed."""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medkg.database.connection import Database, Transaction
from medkg.database.lease import Lease
from medkg.database.schema import server_version
from medkg.progress import Progress
from medkg.spaces.selection import Selection
from medkg.spaces.store.cleanup import clear_unused_generations
from medkg.spaces.store.registry import (
    RunPointer,
    Space,
    entities_with_vector,
    generation_name,
    list_spaces,
)

_BATCH_NUMBERS = 250_000
_WRITE = """
UNWIND range(0, size($ids) - 1) AS i MATCH (n:Entity {id: $ids[i]})
CALL db.create.setNodeVectorProperty(n, $property, $vectors[i])
"""
_POINT = """
MERGE (s:EmbeddingSpace {name: $name})
WITH s, coalesce(s.generation, 0)
    + CASE WHEN s.index = $properties.index THEN 0 ELSE 1 END AS generation
SET s += $properties, s.generation = generation, s.published = datetime()
"""

Vectors = NDArray[np.float32]


def publish(
    lease: Lease,
    space: str,
    selection: Selection,
    ids: list[str],
    vectors: Vectors,
    pointer: RunPointer,
    progress: Progress,
) -> None:
    """Publish the vectors as a new generation. Readers see the old one until it is complete."""
    name, dimension = generation_name(pointer.index), pointer.dimension
    batches = _batches(np.arange(len(ids)), vectors)

    def write(rows: NDArray[np.int64]) -> None:
        lease.write(_WRITE, **_rows(ids, vectors, rows), property=name)

    pool = ThreadPoolExecutor(2)  # one packs a batch while the server stores another
    try:
        for done, _ in enumerate(pool.map(write, batches), 1):
            progress("Writing vectors", done, len(batches))
    finally:
        pool.shutdown(cancel_futures=True)
    progress("Building the vector index")
    lease.alter(
        f"CREATE VECTOR INDEX {name} FOR (n:Entity) ON n.{name} OPTIONS $options",
        options={"indexConfig": _index_config(lease.database, dimension)},
    )
    lease.database.await_index(name)
    properties = _properties(list_spaces(lease.database).get(space), pointer)
    lease.write(_POINT, name=space, properties=properties | {"selection": selection.to_json()})
    progress("Clearing old generations")
    clear_unused_generations(lease)


def publish_in_place(
    lease: Lease,
    space: Space,
    ids: list[str],
    vectors: Vectors,
    changed: NDArray[np.bool_],
    pointer: RunPointer,
) -> None:
    """Write the `changed` vectors into the generation of `pointer`, in one transaction.

    It also adds the vectors that are missing, and removes those of entities that should have none.
    """
    name = generation_name(pointer.index)
    holding, has_vector = (
        set(entities_with_vector(lease.database, name)),
        np.asarray(vectors.any(1)),
    )
    rows = np.flatnonzero(changed | np.array([key not in holding for key in ids]))
    dropped = sorted(holding - {key for key, has in zip(ids, has_vector, strict=True) if has})

    def work(tx: Transaction) -> None:
        for batch in _batches(rows, vectors):
            tx.run(_WRITE, _rows(ids, vectors, batch), property=name).consume()
        tx.run(f"UNWIND $ids AS id MATCH (n:Entity {{id: id}}) REMOVE n.{name}", ids=dropped)
        tx.run(_POINT, name=space.name, properties=_properties(space, pointer))

    lease.writing(work)
    clear_unused_generations(lease)


def _properties(space: Space | None, pointer: RunPointer) -> dict[str, Any]:
    """Return the node properties that serve `pointer` and remember the run that it replaces."""
    properties = pointer.to_properties()
    if space:
        properties |= {
            "previous": json.dumps(space.served.to_properties()),
            "previous_run": space.run,
        }
        if pointer.index != space.index:
            properties["previous_index"] = space.index
    return properties


def _batches(rows: NDArray[np.int64], vectors: Vectors) -> list[NDArray[np.int64]]:
    # An entity with no facts and no readable content is all zeros, and has no cosine.
    rows, size = rows[np.asarray(vectors.any(1))[rows]], _BATCH_NUMBERS // vectors.shape[1]
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _rows(ids: list[str], vectors: Vectors, rows: NDArray[np.int64]) -> dict[str, Any]:
    return {"ids": [ids[row] for row in rows.tolist()], "vectors": vectors[rows].tolist()}


def _index_config(database: Database, dimension: int) -> dict[str, Any]:
    """Return denser, unquantized settings, as Neo4j's defaults miss too many neighbours."""
    with database.session() as session:
        renamed = server_version(session) >= (2026, 6)
    exact = (
        {"vector.quantization.type": "none"} if renamed else {"vector.quantization.enabled": False}
    )
    return {
        "vector.dimensions": dimension,
        "vector.similarity_function": "cosine",
        "vector.hnsw.m": 32,
        "vector.hnsw.ef_construction": 200,
        **exact,
    }
