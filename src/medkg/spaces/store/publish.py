"""Making a run's vectors the ones that a space serves, so that no reader sees two runs mixed."""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medkg.database.connection import Database, Transaction
from medkg.database.lease import Lease
from medkg.database.schema import server_version
from medkg.progress import Progress
from medkg.spaces.store.cleanup import clear_unused_generations
from medkg.spaces.store.registry import Space, generation_name, holders, list_spaces

# What a space says of the run that it serves, and so what a rollback puts back.
_POINTER = (
    *("run", "checksum", "model", "modalities", "entities", "facts", "fingerprint", "mrr"),
    *("property", "index", "metric", "dimension"),
)
_BATCH_NUMBERS = 250_000
_WRITE = """
UNWIND range(0, size($ids) - 1) AS i MATCH (n:Entity {id: $ids[i]})
CALL db.create.setNodeVectorProperty(n, $property, $vectors[i])
"""
_POINT = """
MERGE (s:EmbeddingSpace {name: $name})
WITH s, coalesce(s.generation, 0) + CASE WHEN s.index = $facts.index THEN 0 ELSE 1 END AS generation
SET s += $facts, s.generation = generation, s.published = datetime()
"""

Vectors = NDArray[np.float32]


def publish(
    lease: Lease,
    space: str,
    ids: list[str],
    vectors: Vectors,
    facts: dict[str, Any],
    progress: Progress,
) -> None:
    """As a new generation. Readers see the old one until this is whole."""
    name, dimension = generation_name(facts["run"]), vectors.shape[1]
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
    facts = facts | {"property": name, "index": name, "metric": "cosine", "dimension": dimension}
    lease.write(_POINT, name=space, facts=_after(list_spaces(lease.database).get(space), facts))
    progress("Clearing old generations")
    clear_unused_generations(lease)


def publish_in_place(
    lease: Lease,
    space: Space,
    ids: list[str],
    vectors: Vectors,
    changed: NDArray[np.bool_],
    facts: dict[str, Any],
) -> None:
    """Into the generation that `facts` names, or the served one, in one transaction.

    Besides the `changed` rows, it mends entities that lack their vector or should have none.
    """
    facts = {"index": space.index} | facts
    name = generation_name(facts["index"])
    holding, placed = set(holders(lease.database, name)), np.asarray(vectors.any(1))
    rows = np.flatnonzero(changed | np.array([key not in holding for key in ids]))
    dropped = sorted(holding - {key for key, has in zip(ids, placed, strict=True) if has})

    def work(tx: Transaction) -> None:
        for batch in _batches(rows, vectors):
            tx.run(_WRITE, _rows(ids, vectors, batch), property=name).consume()
        tx.run(f"UNWIND $ids AS id MATCH (n:Entity {{id: id}}) REMOVE n.{name}", ids=dropped)
        tx.run(_POINT, name=space.name, facts=_after(space, facts))

    lease.writing(work)
    clear_unused_generations(lease)


def _after(served: Space | None, facts: dict[str, Any]) -> dict[str, Any]:
    """`facts`, with what must be kept of the run that they replace."""
    if served is None:
        return facts
    previous = json.dumps({name: served.stored.get(name) for name in _POINTER})
    retired = {} if facts["index"] == served.index else {"previous_index": served.index}
    return facts | {"previous": previous, "previous_run": served.run} | retired


def _batches(rows: NDArray[np.int64], vectors: Vectors) -> list[NDArray[np.int64]]:
    # An entity with no facts and no readable content is all zeros, and has no cosine.
    rows, size = rows[np.asarray(vectors.any(1))[rows]], _BATCH_NUMBERS // vectors.shape[1]
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _rows(ids: list[str], vectors: Vectors, rows: NDArray[np.int64]) -> dict[str, Any]:
    return {"ids": [ids[row] for row in rows.tolist()], "vectors": vectors[rows].tolist()}


def _index_config(database: Database, dimension: int) -> dict[str, Any]:
    """Neo4j's defaults, quantized and sparsely linked, miss too many true neighbours."""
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
