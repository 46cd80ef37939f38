"""Each dataset's `(:Source)` node, with its files and the loads that began and did not end."""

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
    return str(path.resolve()).encode(errors="backslashreplace").decode()


def source_files(database: Database) -> dict[str, list[str]]:
    """Return the first file of each source's loads. Up to medkg 0.3.0, none was noted."""
    rows = database.read("MATCH (s:Source) RETURN s.name, coalesce(s.files, [])")
    return dict(map(tuple, rows))


def mark_moved(lease: Lease, source: str, path: Path) -> None:
    lease.write(_MOVE, source=source, file=path_text(path))


def mark_unfinished(lease: Lease, sources: list[str], paths: Sequence[Path]) -> None:
    lease.write(_BEGIN, sources=sources, job=_job(paths), file=path_text(paths[0]))


def mark_finished(lease: Lease, sources: list[str], paths: Sequence[Path], replaced: bool) -> None:
    """Only the same files complete a load, unless the whole source was replaced."""
    # Up to medkg 0.3.0 a load was noted by its files' names, less any table of entities.
    jobs = [_job(paths), " ".join(sorted(p.resolve().name for p in paths)), paths[0].resolve().name]
    lease.write(_END, sources=sources, jobs=jobs, file=path_text(paths[0]), replaced=replaced)


def _job(paths: Sequence[Path]) -> str:
    return " ".join(sorted(map(path_text, paths)))


def require_complete(database: Database) -> None:
    query = "MATCH (s:Source) UNWIND s.unfinished AS job RETURN s.name, job LIMIT 1"
    for source, job in database.read(query):
        raise DatabaseError(
            f"the graph is incomplete, as the load of {job} into source {source!r} did not "
            "finish: run that `medkg ingest` again, or load the whole source with --replace"
        )
