"""Each dataset's `(:Source)` node, which lists the loads that began and did not end."""

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.errors import DatabaseError

_BEGIN = """
UNWIND $sources AS name MERGE (s:Source {name: name})
SET s.unfinished = [job IN coalesce(s.unfinished, []) WHERE job <> $job] + $job
"""
_END = """
MATCH (s:Source) WHERE s.name IN $sources
SET s.unfinished = [job IN s.unfinished WHERE job <> $job AND NOT $replaced]
"""


def mark_unfinished(lease: Lease, sources: list[str], job: str) -> None:
    lease.write(_BEGIN, sources=sources, job=job)


def mark_finished(lease: Lease, sources: list[str], job: str, replaced: bool) -> None:
    """Only the same files complete a load, unless the whole source was replaced."""
    lease.write(_END, sources=sources, job=job, replaced=replaced)


def require_complete(database: Database) -> None:
    query = "MATCH (s:Source) UNWIND s.unfinished AS job RETURN s.name, job LIMIT 1"
    for source, job in database.read(query):
        raise DatabaseError(
            f"the graph is incomplete, as the load of {job} into source {source!r} did not "
            "finish: run that `medkg ingest` again"
        )
