"""The `(:EmbeddingSpace)` nodes, and clearing what no space points at."""

import re
import shutil
from dataclasses import dataclass
from typing import Any

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.errors import InputError, NotFoundError
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.spaces.selection import Selection

_RUN_ID = re.compile(r"\d{8}_\d{6}_[0-9a-f]{8}")
_UNUSED_RUNS = """
MATCH (schema:MedkgSchema) UNWIND schema.generations AS run WITH run
WHERE NOT EXISTS { MATCH (s:EmbeddingSpace) WHERE run IN [s.run, s.previous_run] } RETURN run
"""


@dataclass(frozen=True)
class Space:
    name: str
    run: str
    checksum: str
    selection: Selection
    stored: dict[str, Any]


def generation_name(run: str) -> str:
    """Of the node property and of its index. It goes into Cypher, so its form is checked."""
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
    clear_unused_generations(lease)


def register_generation(lease: Lease, run: str) -> None:
    """Before anything of it is written, so that what a killed job leaves can be found."""
    lease.write(
        "MATCH (s:MedkgSchema) SET s.generations = coalesce(s.generations, []) + $run", run=run
    )


def clear_unused_generations(lease: Lease) -> None:
    database = lease.database
    for (run,) in database.read(_UNUSED_RUNS):
        name = generation_name(run)
        lease.alter(f"DROP INDEX {name} IF EXISTS")
        query = f"MATCH (n:Entity) WHERE n.{name} IS NOT NULL RETURN collect(n.id)"
        ids = database.read(query)[0][0]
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
