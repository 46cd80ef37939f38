"""Deletes the runs, vectors and indexes that no space serves any longer."""

import shutil
import time

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.spaces.store.registry import entities_with_vector, find_space, generation_name, is_run_id

_REGISTER = """
MATCH (s:MedkgSchema)
SET s.generations = [run IN coalesce(s.generations, []) WHERE NOT run IN $runs] + $runs
"""
_UNUSED_RUNS = f"""
MATCH (schema:MedkgSchema) UNWIND schema.generations AS run WITH run
WHERE NOT EXISTS {{ MATCH (s:EmbeddingSpace) WHERE run IN [s.run, s.previous_run]
                   OR '{EMBEDDING_PREFIX}' + run IN [s.index, s.previous_index] }}
RETURN run
"""
_OTHERS_RUNNING = """
SHOW TRANSACTIONS YIELD transactionId, currentQuery, database, status
WHERE NOT currentQuery CONTAINS 'SHOW TRANSACTIONS' AND database <> 'system'
  AND NOT status STARTS WITH 'Terminated'
RETURN transactionId
"""
_PATIENCE_SECONDS = 5


def drop_space(lease: Lease, name: str) -> None:
    """Delete a space with its history, vectors, indexes and runs."""
    find_space(lease.database, name)
    lease.write("MATCH (s:EmbeddingSpace {name: $name}) DETACH DELETE s", name=name)
    lease.write("MATCH (r:MedkgRun {space: $name}) DELETE r", name=name)
    clear_unused_generations(lease)


def register_runs(lease: Lease, runs: list[str]) -> None:
    """Note runs before anything of them is written, so that what a killed job leaves is found."""
    lease.write(_REGISTER, runs=runs)


def register_runs_of_restore(lease: Lease, incoming: set[str]) -> None:
    """Note the runs of the present graph and of a backup, outside the graph that will be replaced.

    Whichever graph a killed restore leaves, the next job deletes the runs that it does not use.
    """
    assert lease.database.server
    registered = lease.write("MATCH (s:MedkgSchema) UNWIND s.generations AS run RETURN run")
    with lease.database.server.restored_runs_file.open("a", encoding="utf-8") as file:
        file.writelines(f"\n{run}" for run in incoming | {run for (run,) in registered})


def clear_unused_generations(lease: Lease) -> None:
    """Delete the unused ones, unless a running query may still read them."""
    database = lease.database
    if database.server and (listed := database.server.restored_runs_file).exists():
        runs = set(listed.read_text(encoding="utf-8").split())
        register_runs(lease, sorted(filter(is_run_id, runs)))
        listed.unlink()
    # A write transaction runs on a cluster's leader. A lagging member would call a new run unused.
    unused = [generation_name(run) for (run,) in lease.write(_UNUSED_RUNS)]
    if not unused:
        return
    indexes = {name for (name,) in database.read("SHOW VECTOR INDEXES YIELD name")}
    if indexes.intersection(unused) and not _queries_end(database):
        return
    for name in unused:
        run, ids = name.removeprefix(EMBEDDING_PREFIX), entities_with_vector(database, name)
        if name in indexes:
            lease.alter(f"DROP INDEX {name} IF EXISTS")
        for start in range(0, len(ids), 10_000):
            lease.write(
                f"UNWIND $ids AS id MATCH (n:Entity {{id: id}}) REMOVE n.{name}",
                ids=ids[start : start + 10_000],
            )
        shutil.rmtree(database.settings.medkg_home / "runs" / run, ignore_errors=True)
        lease.write(
            "MATCH (s:MedkgSchema) SET s.generations = [g IN s.generations WHERE g <> $run]",
            run=run,
        )


def _queries_end(database: Database) -> bool:
    """Tell whether the queries that are running now end soon."""
    running, deadline = set(database.read(_OTHERS_RUNNING)), time.monotonic() + _PATIENCE_SECONDS
    while running and time.monotonic() < deadline:
        time.sleep(0.05)
        running &= set(database.read(_OTHERS_RUNNING))
    return not running
