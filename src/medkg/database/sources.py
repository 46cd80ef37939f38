"""This module maintains each dataset's `(:Source)` node, with its files and unfinished loads."""

from collections.abc import Sequence
from pathlib import Path

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.errors import DatabaseError

_BEGIN = """
UNWIND $sources AS name MERGE (s:Source {name: name})
SET s.unfinished = [job IN coalesce(s.unfinished, []) WHERE job <> $job] + $job,
    s.files = [file IN coalesce(s.files, []) WHERE file <> $file] + $file
"""
_END = """
MATCH (s:Source) WHERE s.name IN $sources
SET s.unfinished = [job IN s.unfinished WHERE NOT (job IN $jobs OR $replaced)],
    s.files = CASE WHEN $replaced THEN [$file] ELSE s.files END
"""
_MOVE = """
MATCH (s:Source {name: $source})
SET s.unfinished = [job IN s.unfinished |
      reduce(text = job, old IN coalesce(s.files, []) | replace(text, old, $file))],
    s.files = [$file]
"""


def path_text(path: Path) -> str:
    """Return the absolute path as text that Neo4j can store, with invalid bytes escaped."""
    return str(path.resolve()).encode(errors="backslashreplace").decode()


def source_files(database: Database) -> dict[str, list[str]]:
    """Return the first file of each source's loads. Up to medkg 0.3.0, none was noted."""
    rows = database.read("MATCH (s:Source) RETURN s.name, coalesce(s.files, [])")
    return dict(map(tuple, rows))


def mark_moved(lease: Lease, source: str, path: Path) -> None:
    """Note that the source's file is now at `path`."""
    lease.write(_MOVE, source=source, file=path_text(path))


def mark_unfinished(lease: Lease, sources: list[str], paths: Sequence[Path]) -> None:
    """Note that a load of these files has begun, so that an interruption can be detected."""
    lease.write(_BEGIN, sources=sources, job=_load_key(paths), file=path_text(paths[0]))


def mark_finished(lease: Lease, sources: list[str], paths: Sequence[Path], replaced: bool) -> None:
    """Note that the load of these files has ended.

    Interrupted loads of other files stay unfinished, unless the whole source was `replaced`.
    """
    # Up to medkg 0.3.0 a load was noted by its files' names, without the entities table.
    jobs = [
        _load_key(paths),
        " ".join(sorted(p.resolve().name for p in paths)),
        paths[0].resolve().name,
    ]
    lease.write(_END, sources=sources, jobs=jobs, file=path_text(paths[0]), replaced=replaced)


def _load_key(paths: Sequence[Path]) -> str:
    return " ".join(sorted(map(path_text, paths)))


def require_complete(database: Database) -> None:
    """Raise a `DatabaseError` if any load began and did not finish."""
    query = "MATCH (s:Source) UNWIND s.unfinished AS job RETURN s.name, job LIMIT 1"
    for source, job in database.read(query):
        raise DatabaseError(
            f"the graph is incomplete, as the load of {job} into source {source!r} did not "
            "finish: run that `medkg ingest` again, or load the whole source with --replace"
        )
