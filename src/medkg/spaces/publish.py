"""Writing a run's vectors as a new generation, and then moving the space's pointer to it."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medkg.database.lease import Lease
from medkg.database.schema import server_version
from medkg.progress import Progress
from medkg.spaces.registry import clear_unused_generations, generation_name

_BATCH_NUMBERS = 250_000
_WRITE = """
UNWIND range(0, size($ids) - 1) AS i MATCH (n:Entity {id: $ids[i]})
CALL db.create.setNodeVectorProperty(n, $property, $vectors[i])
"""
_POINT = """
MERGE (s:EmbeddingSpace {name: $name})
WITH s, s.run AS previous, coalesce(s.generation, 0) + 1 AS generation
SET s += $facts, s.previous_run = previous, s.generation = generation, s.published = datetime()
"""


def publish(
    lease: Lease,
    space: str,
    run: str,
    ids: list[str],
    vectors: NDArray[np.float32],
    facts: dict[str, Any],
    progress: Progress,
) -> None:
    """`facts` are stored on the space. Readers see the old generation until this is whole."""
    name, dimension = generation_name(run), vectors.shape[1]
    size = _BATCH_NUMBERS // dimension

    def write(start: int) -> int:
        part = slice(start, start + size)
        lease.write(_WRITE, ids=ids[part], vectors=vectors[part].tolist(), property=name)
        return start

    pool = ThreadPoolExecutor(2)  # one packs a batch while the server stores another
    try:
        for start in pool.map(write, range(0, len(ids), size)):
            progress("Writing vectors", min(start + size, len(ids)), len(ids))
    finally:
        pool.shutdown(cancel_futures=True)
    progress("Building the vector index")
    lease.alter(
        f"CREATE VECTOR INDEX {name} FOR (n:Entity) ON n.{name} OPTIONS $options",
        options={"indexConfig": _index_config(lease, dimension)},
    )
    lease.database.await_index(name)
    pointer = {"property": name, "index": name, "run": run, "metric": "cosine"}
    lease.write(_POINT, name=space, facts=facts | pointer | {"dimension": dimension})
    progress("Clearing old generations")
    clear_unused_generations(lease)


def _index_config(lease: Lease, dimension: int) -> dict[str, Any]:
    """Neo4j's defaults, quantized and sparsely linked, miss too many true neighbours."""
    with lease.database.session() as session:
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
