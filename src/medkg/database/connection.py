"""One thread-safe connection to the local server or the user's own."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import neo4j
import psutil
from neo4j import exceptions

from medkg.database import schema
from medkg.database.server import DATABASE, USERNAME, LocalServer, ServerStatus, is_alive
from medkg.errors import DatabaseError
from medkg.progress import Progress, silent
from medkg.settings import Settings

T = TypeVar("T")
Transaction = neo4j.ManagedTransaction

# The driver warns of each retry, which Python would print; the final error is raised anyway.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Database:
    """Connects at first use, and starts the local server whenever it is needed."""

    def __init__(self, settings: Settings, progress: Progress = silent) -> None:
        self.settings = settings
        self.server = None if settings.neo4j_uri else LocalServer(settings.medkg_home)
        self._progress = progress
        self._driver: neo4j.Driver | None = None
        self._dialled: psutil.Process | None = None  # the local server that the driver is for
        self._borrowers: Counter[neo4j.Driver] = Counter()
        self._closed = False
        self._lock = threading.Lock()

    def address(self) -> tuple[str, tuple[str, str] | None, str]:
        """The URI, credentials and database name of a running server."""
        return self._address_of(self._start_local_server())

    def _start_local_server(self) -> ServerStatus | None:
        return self.server.start(self._progress) if self.server else None

    def _address_of(self, status: ServerStatus | None) -> tuple[str, tuple[str, str] | None, str]:
        if self.server and status:
            return str(status.uri), (USERNAME, self.server.password), DATABASE
        own, password = self.settings, self.settings.neo4j_password
        auth = (own.neo4j_username, password.get_secret_value()) if password else None
        return str(own.neo4j_uri), auth, own.neo4j_database

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """A plain query takes one round trip, and a transaction that retries takes three."""
        with self.session(neo4j.READ_ACCESS) as session:
            try:
                return list(session.run(query, parameters))
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not error.is_retryable():
                    raise
        return self.reading(lambda tx: list(tx.run(query, parameters)))

    def reading(self, work: Callable[[Transaction], T]) -> T:
        with self.session() as session:
            return session.execute_read(work)

    def writing(self, work: Callable[[Transaction], T]) -> T:
        """Data is written through a `Lease`, which calls this."""
        with self.session() as session:
            return session.execute_write(work)

    def await_index(self, name: str) -> None:
        self.read("CALL db.awaitIndex($name, 86400)", name=name)

    @contextmanager
    def session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        try:
            with (
                self._borrowed() as driver,
                # With shared bookmarks, a cluster's reads wait for this connection's writes.
                driver.session(
                    database=self._name,
                    default_access_mode=access,
                    bookmark_manager=driver.execute_query_bookmark_manager,
                ) as session,
            ):
                yield session
        except exceptions.AuthError as error:
            raise DatabaseError(
                "Neo4j refused the login: check NEO4J_USERNAME and NEO4J_PASSWORD"
            ) from error
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            self.disconnect()
            remedy = "run the command again" if self.server else "check NEO4J_URI"
            raise DatabaseError(f"Neo4j does not answer ({error}): {remedy}") from error
        except exceptions.Neo4jError as error:
            if "Bookmark" in str(error.code):  # the database was replaced, so they are void
                self.disconnect()
            raise DatabaseError(f"Neo4j: {error.message}") from error
        except exceptions.DriverError as error:
            raise DatabaseError(f"cannot use Neo4j: {error}") from error

    def connect(self) -> None:
        """Connect now, and not at the first query."""
        with self.session():
            pass

    def disconnect(self) -> None:
        """The next call connects afresh."""
        with self._lock:
            self._driver = None
            self._close_unused()

    def close(self) -> None:
        self._closed = True
        self.disconnect()

    @contextmanager
    def _borrowed(self) -> Iterator[neo4j.Driver]:
        with self._lock:
            if self._closed:
                raise DatabaseError("this connection is closed")
            if self._dialled and not is_alive(self._dialled):
                self._driver = None  # its port may be another program's by now
            self._driver = driver = self._driver or self._connect()
            self._borrowers[driver] += 1
        try:
            yield driver
        finally:
            with self._lock:
                self._borrowers[driver] -= 1
                self._close_unused()

    def _close_unused(self) -> None:
        """Closing a driver that another thread is using would break that thread's socket."""
        for driver, count in list(self._borrowers.items()):
            if driver is not self._driver and not count:
                del self._borrowers[driver]
                driver.close()

    def _connect(self) -> neo4j.Driver:
        status = self._start_local_server()
        uri, auth, self._name = self._address_of(status)
        self._dialled = None
        if status:
            with suppress(psutil.NoSuchProcess):  # the version check below reports a dead server
                self._dialled = psutil.Process(status.pid)
        try:
            driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
                max_transaction_retry_time=3,
                connection_timeout=10,
            )
        except (ValueError, exceptions.ConfigurationError) as error:
            raise DatabaseError(f"NEO4J_URI is not a Neo4j address: {error}") from error
        try:
            with driver.session(database=self._name) as session:
                schema.check_versions(session)
        except BaseException:
            driver.close()
            raise
        return driver
