"""The `(:EmbeddingSpace)` nodes, and clearing what no space points at."""

import re
import shutil
import time
from dataclasses import dataclass
from typing import Any

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.errors import InputError, NotFoundError
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.spaces.selection import Selection

_RUN_ID = re.compile(r"\d{8}_\d{6}_[0-9a-f]{8}")
_UNUSED_RUNS = f"""
MATCH (schema:MedkgSchema) UNWIND schema.generations AS run WITH run
WHERE NOT EXISTS {{ MATCH (s:EmbeddingSpace) WHERE run IN [s.run, s.previous_run]
                   OR '{EMBEDDING_PREFIX}' + run IN [s.index, s.previous_index] }}
RETURN run
"""
_OTHERS_RUNNING = """
SHOW TRANSACTIONS YIELD transactionId, currentQuery, database
WHERE NOT currentQuery CONTAINS 'SHOW TRANSACTIONS' AND database <> 'system' RETURN transactionId
"""
_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Space:
    name: str
    run: str
    checksum: str
    selection: Selection
    stored: dict[str, Any]

    @property
    def index(self) -> str:
        """Also the node property. It names the full run that began this generation."""
        return generation_name(self.stored["index"])


def generation_name(run: str) -> str:
    """Of the node property and of its index. It goes into Cypher, so its form is checked."""
    run = run.removeprefix(EMBEDDING_PREFIX)
    if not _RUN_ID.fullmatch(run):
        raise InputError(f"{run!r} is not the id of a run")
    return EMBEDDING_PREFIX + run


def list_spaces(database: Database) -> dict[str, Space]:
    rows = database.read("MATCH (s:EmbeddingSpace) RETURN properties(s) ORDER BY s.name")
    return {
        s["name"]: Space(s["name"], s["run"], s["checksum"], Selection.from_json(s["selection"]), s)
        for (s,) in rows
    }


def find_space(database: Database, name: str) -> Space:
    spaces = list_spaces(database)
    if name not in spaces:
        remedy = f"there are: {', '.join(spaces)}" if spaces else "run `medkg embed` first"
        raise NotFoundError(f"no embedding space is called {name!r}; {remedy}")
    return spaces[name]


def claim_name(database: Database, name: str | None, selection: Selection) -> tuple[str, Selection]:
    """The space to publish to, and what it covers. A named space keeps its selection."""
    name = selection.default_name if name is None else name
    if not name.strip() or len(name) > 100:
        raise InputError("a space's name must have 1 to 100 characters")
    existing = list_spaces(database).get(name)
    covered = existing.selection if existing else Selection() if name == "default" else selection
    if not selection.is_whole and selection != covered:
        what = "the whole graph" if covered.is_whole else f"another part, {covered.to_json()}"
        raise InputError(f"the space {name!r} is for {what}: give this part a name of its own")
    return name, covered


def drop_space(lease: Lease, name: str) -> None:
    find_space(lease.database, name)
    lease.write("MATCH (s:EmbeddingSpace {name: $name}) DETACH DELETE s", name=name)
    lease.write("MATCH (r:MedkgRun {space: $name}) DELETE r", name=name)
    clear_unused_generations(lease)


def register_generation(lease: Lease, run: str) -> None:
    """Before anything of it is written, so that what a killed job leaves can be found."""
    lease.write(
        "MATCH (s:MedkgSchema) SET s.generations = coalesce(s.generations, []) + $run", run=run
    )


def holders(database: Database, name: str) -> list[str]:
    """The entities that have a vector of this generation."""
    query = f"MATCH (n:Entity) WHERE n.{name} IS NOT NULL RETURN collect(n.id)"
    return list(database.read(query)[0][0])


def clear_unused_generations(lease: Lease) -> None:
    """While a query that began before now still runs, it is left for the next job."""
    database = lease.database
    unused = [generation_name(run) for (run,) in database.read(_UNUSED_RUNS)]
    if not unused:
        return
    indexes = {name for (name,) in database.read("SHOW VECTOR INDEXES YIELD name")}
    if indexes.intersection(unused) and not _queries_end(database):
        return
    for name in unused:
        run, ids = name.removeprefix(EMBEDDING_PREFIX), holders(database, name)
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
    """Whether those that are running now end soon."""
    running, deadline = set(database.read(_OTHERS_RUNNING)), time.monotonic() + _PATIENCE_SECONDS
    while running and time.monotonic() < deadline:
        time.sleep(0.05)
        running &= set(database.read(_OTHERS_RUNNING))
    return not running
