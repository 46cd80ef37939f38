"""This module writes a large first load with Neo4j's bulk importer.

The database is built beside the running one, which is replaced only if it is still empty.
"""

from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from medkg.database.connection import Database
from medkg.database.entities import CREATE_NAME_INDEX
from medkg.database.lease import Lease
from medkg.database.server import LocalServer
from medkg.errors import DatabaseError
from medkg.graph_schema import SCHEMA_VERSION
from medkg.graph_schema.properties import CONCENTRATION, ENTITY, FACT
from medkg.ingest.planning.plan import Plan
from medkg.ingest.stage import Properties, no_cycle_collection
from medkg.progress import Progress, timed

# Readers let no control character through, so this one can separate the items of a list.
_ITEM_SEPARATOR = "\x1f"
_ARROW_TYPES = {
    "string": pa.string(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "int": pa.int64(),
    "string[]": pa.list_(pa.string()),
}
_BOOKKEEPING = {
    **dict.fromkeys(("id", "name", "token", "purpose", "host"), "string"),
    **dict.fromkeys(("version", "pid"), "int"),
    **dict.fromkeys(("unfinished", "files"), "string[]"),
    "expires": "datetime",
}
_FACT_ROWS = 1_000_000
# The importer leaves out a list that is empty.
_EMPTY_LISTS = """
MATCH (n:Entity) WHERE n.aliases IS NULL OR n.has_modality IS NULL
CALL (n) {
  SET n.aliases = coalesce(n.aliases, []), n.has_modality = coalesce(n.has_modality, [])
} IN CONCURRENT TRANSACTIONS OF 20000 ROWS
"""


def is_database_empty(database: Database) -> bool:
    """Tell whether replacing the database would lose nothing, not even a user's index."""
    return not (
        database.read("MATCH (n) WHERE NOT n:MedkgSchema|Lease|Source RETURN 1 LIMIT 1")
        or database.read("MATCH ()-[r]->() RETURN 1 LIMIT 1")
        or database.read(
            "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'medkg_'"
        )
    )


def import_plan(
    plan: Plan, lease: Lease, server: LocalServer, scratch: Path, progress: Progress
) -> None:
    """Import the plan into a new database under `scratch`, and restart the server on it."""
    files, seconds = _ImportFiles(scratch), plan.report.seconds
    with timed(seconds, "prepare"), no_cycle_collection():
        _write_entities(files, plan, progress)
        _write_facts(files, plan)
        _write_bookkeeping(files, lease)
        arguments = files.close()
    progress("Importing")
    with timed(seconds, "import"):
        imported = server.import_database(scratch / "importer", arguments)
    with timed(seconds, "restart"), lease.paused, server.lock:
        lease.renew()
        if not is_database_empty(lease.database):
            raise DatabaseError("the graph was written to during the import: run the load again")
        lease.database.disconnect()
        server.replace_database(imported, progress)
    progress("Indexing")
    with timed(seconds, "index"):
        with lease.database.session() as session:
            session.run(_EMPTY_LISTS).consume()
        lease.take()
        lease.alter(CREATE_NAME_INDEX)


class _ImportFiles:
    """This class writes the importer's CSV files, one for each set of columns."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writers: dict[tuple[str, ...], pa.csv.CSVWriter] = {}
        self._arguments: list[str] = []
        self._longest_row = 0

    def write(self, option: str, columns: dict[str, pa.Array]) -> None:
        table, key = pa.table(columns), (option, *columns)
        if key not in self._writers:
            name = f"{len(self._writers)}.csv"
            self._writers[key] = pa.csv.CSVWriter(str(self._folder / name), table.schema)
            # The path is relative, as the importer reads commas and patterns in a path.
            self._arguments.append(f"--{option}=../{name}")
        self._writers[key].write_table(table)
        texts = (column for column in table.columns if column.type == pa.string())
        longest = sum(pc.max(pc.binary_length(column)).as_py() or 0 for column in texts)
        self._longest_row = max(self._longest_row, longest)

    def close(self) -> list[str]:
        """Close the files, and return the importer's command-line arguments for them."""
        for writer in self._writers.values():
            writer.close()
        return [
            "--id-type=integer",
            "--array-delimiter=U+001F",
            "--multiline-fields=true",
            "--bad-tolerance=0",
            f"--read-buffer-size={(4 << 20) + 2 * self._longest_row}",
            *self._arguments,
        ]


def _columns(rows: list[Properties], types: dict[str, str]) -> dict[str, pa.Array]:
    used = set[str]().union(*rows)
    fields = [(name, _ARROW_TYPES.get(types[name], pa.string())) for name in types if name in used]
    table = pa.array(rows, pa.struct(fields))
    columns = {}
    for name, kind in types.items():
        if name in used:
            column = table.field(name)
            is_list = kind.endswith("[]")
            columns[f"{name}:{kind}"] = (
                pc.binary_join(column, _ITEM_SEPARATOR) if is_list else column
            )
    return columns


def _write_entities(files: _ImportFiles, plan: Plan, progress: Progress) -> None:
    written, next_node = 0, len(plan.stage.ids)
    for changes in filter(None, plan.entity_changes()):
        labels = [f"Entity{_ITEM_SEPARATOR}{change.kind}" for change in changes]
        id_columns = {":ID": pa.array([c.entity for c in changes]), ":LABEL": pa.array(labels)}
        files.write("nodes", id_columns | _columns([c.properties for c in changes], ENTITY))
        if concentrations := [row for change in changes for row in change.new_concentrations]:
            nodes = pa.arange(next_node, next_node + len(concentrations))
            next_node += len(concentrations)
            files.write(
                "nodes=Concentration", {":ID": nodes} | _columns(concentrations, CONCENTRATION)
            )
            owners = pa.array([c.entity for c in changes for _ in c.new_concentrations])
            files.write("relationships=HAS_CONCENTRATION", {":START_ID": owners, ":END_ID": nodes})
        written += len(changes)
        progress("Preparing the import", written)


def _write_facts(files: _ImportFiles, plan: Plan) -> None:
    stage, facts = plan.stage, plan.facts.created
    types = pa.array(stage.relations.texts, pa.string())
    details = _columns([orjson.loads(text) for text in stage.details.texts], FACT)
    for start in range(0, len(facts), _FACT_ROWS):
        part = facts[start : start + _FACT_ROWS]
        for has_details, rows in part.groupby(np.asarray(part["details"] > 0)):
            columns = {
                ":START_ID": pa.array(rows["head"]),
                ":END_ID": pa.array(rows["tail"]),
                ":TYPE": types.take(rows["relation"].to_numpy()),
                "sources:string[]": pa.repeat(stage.source, len(rows)),
            }
            if has_details:
                numbers = rows["details"].to_numpy()
                columns |= {name: column.take(numbers) for name, column in details.items()}
            files.write("relationships", columns)


def _write_bookkeeping(files: _ImportFiles, lease: Lease) -> None:
    """Give the new database this job's lease, and sources that are marked as unfinished."""
    sources = lease.database.read("MATCH (s:Source) RETURN s {.name, .unfinished, .files}")
    expiry = lease.database.read("RETURN toString(datetime() + duration({hours: 1}))")[0][0]
    nodes = {
        "MedkgSchema": [{"id": "medkg", "version": SCHEMA_VERSION}],
        "Lease": [{"id": "medkg", **lease.holder, "expires": expiry}],
        "Source": [source for (source,) in sources],
    }
    for label, rows in nodes.items():
        files.write(f"nodes={label}", _columns(rows, _BOOKKEEPING))
