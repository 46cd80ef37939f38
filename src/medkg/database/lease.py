"""This module provides the write lock: a lease that is kept in the graph, so all hosts see it."""

import os
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import neo4j

from medkg.database import schema
from medkg.database.connection import Database, Transaction
from medkg.database.server import is_alive
from medkg.errors import DatabaseError, LockedError

T = TypeVar("T")
LEASE_SECONDS = 30.0

# Each query writes to the node before it reads it, which takes Neo4j's lock on it.
_INSPECT = """
MERGE (l:Lease {id: 'medkg'}) SET l.checked = datetime()
RETURN l.token AS token, l.purpose AS purpose, l.host AS host, l.pid AS pid,
       coalesce(l.expires > datetime.realtime(), false) AS current
"""
_EXPIRY = "datetime.realtime() + duration({seconds: $seconds})"
_TAKE = f"MATCH (l:Lease {{id: 'medkg'}}) SET l += $holder, l.expires = {_EXPIRY}"
_IF_HELD = """
MATCH (l:Lease {id: 'medkg'}) SET l.checked = datetime() WITH l WHERE l.token = $token
"""
_RENEW = _IF_HELD + f"SET l.expires = {_EXPIRY} RETURN l.token"
_RELEASE = _IF_HELD + "SET l = {id: 'medkg'}"


class Lease:
    """A lease is one job's exclusive right to write, which expires unless it is renewed.

    A write commits only if the job still holds the lease at that moment.
    """

    def __init__(self, database: Database, purpose: str, seconds: float = LEASE_SECONDS) -> None:
        self.database, self.seconds = database, seconds
        self.token = uuid.uuid4().hex
        self.holder = {
            "token": self.token,
            "purpose": purpose,
            "host": socket.gethostname(),
            "pid": os.getpid(),
        }
        self.paused = threading.Lock()  # held to keep the heartbeat off a restarting server

    def take(self) -> None:
        """Take the lease, or raise `LockedError` if another running job holds it."""

        def work(tx: Transaction) -> None:
            stored = tx.run(_INSPECT).single(strict=True)
            holder_died = stored["host"] == self.holder["host"] and not is_alive(stored["pid"])
            if stored["current"] and stored["token"] != self.token and not holder_died:
                raise LockedError(
                    f"{stored['purpose']} is writing to this graph (pid {stored['pid']} on "
                    f"{stored['host']}): try again when it ends"
                )
            tx.run(_TAKE, holder=self.holder, seconds=self.seconds)

        with self.database.session() as session:
            schema.install(session)
        self.database.writing(work)

    def write(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Run one write query under the lease, and return its rows."""
        return self.writing(lambda tx: list(tx.run(query, parameters)))

    def writing(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in a write transaction that also checks and renews the lease."""

        def fenced(tx: Transaction) -> T:
            result = work(tx)
            # The check comes last, so that the node stays locked only from then to the commit.
            if not tx.run(_RENEW, token=self.token, seconds=self.seconds).value():
                raise LockedError("this job's lease expired and another writer took it")
            return result

        return self.database.writing(fenced)

    def alter(self, statement: str, /, **parameters: Any) -> None:
        """Run a statement that changes an index, which Neo4j keeps apart from data writes."""
        self.renew()
        self.database.writing(lambda tx: tx.run(statement, parameters).consume())

    def renew(self) -> None:
        """Extend the lease, or raise `LockedError` if another job has taken it."""
        self.writing(lambda tx: None)

    def clear(self) -> None:
        """Free the lease whoever holds it. A restored graph has the lease of its backup job."""
        self.database.writing(lambda tx: tx.run("MATCH (l:Lease) SET l = {id: 'medkg'}").consume())

    def release(self) -> None:
        """Free the lease if this job still holds it."""
        self.database.writing(lambda tx: tx.run(_RELEASE, token=self.token).consume())


@contextmanager
def hold_lease(database: Database, purpose: str, seconds: float = LEASE_SECONDS) -> Iterator[Lease]:
    """Hold the lease for the block, renewing it in the background."""
    lease = Lease(database, purpose, seconds)
    lease.take()
    finished = threading.Event()

    def heartbeat() -> None:
        while not finished.wait(seconds / 3):
            # The job's own next write reports a lost lease or server.
            with lease.paused, suppress(DatabaseError, LockedError):
                lease.renew()

    thread = threading.Thread(target=heartbeat, name="medkg-lease", daemon=True)
    thread.start()
    try:
        yield lease
    finally:
        finished.set()
        thread.join()
        with suppress(DatabaseError):  # it then expires by itself
            lease.release()
