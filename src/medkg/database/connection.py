"""This module provides a thread-safe connection to the local server or to the user's own."""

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
    """A database is a connection to Neo4j that is opened at its first use.

    It starts the local server whenever that is needed.
    """

    def __init__(self, settings: Settings, progress: Progress = silent) -> None:
        self.settings = settings
        self.server = None if settings.neo4j_uri else LocalServer(settings.medkg_home)
        self._progress = progress
        self._driver: neo4j.Driver | None = None
        self._server_process: psutil.Process | None = None  # the local server, once connected
        self._sessions_by_driver: Counter[neo4j.Driver] = Counter()
        self._closed = False
        self._lock = threading.Lock()

    def address(self) -> tuple[str, tuple[str, str] | None, str]:
        """Return the server's URI, credentials and database name. Start a local server first."""
        return self._address_of(self._start_local_server())

    def _start_local_server(self) -> ServerStatus | None:
        return self.server.start(self._progress) if self.server else None

    def _address_of(self, status: ServerStatus | None) -> tuple[str, tuple[str, str] | None, str]:
        if self.server and status:
            return str(status.uri), (USERNAME, self.server.password), DATABASE
        settings, password = self.settings, self.settings.neo4j_password
        auth = (settings.neo4j_username, password.get_secret_value()) if password else None
        return str(settings.neo4j_uri), auth, settings.neo4j_database

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Run a read query and return its rows.

        A managed transaction takes three round trips instead of one, so it is only used to retry.
        """
        with self.session(neo4j.READ_ACCESS) as session:
            try:
                return list(session.run(query, parameters))
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not error.is_retryable():
                    raise
        return self.reading(lambda tx: list(tx.run(query, parameters)))

    def reading(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in a read transaction, which is retried after a transient error."""
        with self.session() as session:
            return session.execute_read(work)

    def writing(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in a write transaction. To write data, use a `Lease`, which calls this."""
        with self.session() as session:
            return session.execute_write(work)

    def await_index(self, name: str) -> None:
        """Wait until the index is online."""
        self.read("CALL db.awaitIndex($name, 86400)", name=name)

    @contextmanager
    def session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        """Open a session, and turn the driver's errors into `DatabaseError`."""
        try:
            with (
                self._use_driver() as driver,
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
            if "Bookmark" in str(error.code):  # the database was replaced, so bookmarks are void
                self.disconnect()
            raise DatabaseError(f"Neo4j: {error.message}") from error
        except exceptions.DriverError as error:
            raise DatabaseError(f"cannot use Neo4j: {error}") from error

    def connect(self) -> None:
        """Connect now, and not at the first query."""
        with self.session():
            pass

    def disconnect(self) -> None:
        """Drop the connection. The next call opens a new one."""
        with self._lock:
            self._driver = None
            self._close_unused()

    def close(self) -> None:
        """Drop the connection and refuse any further call."""
        self._closed = True
        self.disconnect()

    @contextmanager
    def _use_driver(self) -> Iterator[neo4j.Driver]:
        with self._lock:
            if self._closed:
                raise DatabaseError("this connection is closed")
            if self._server_process and not is_alive(self._server_process):
                self._driver = None  # its port may be another program's by now
            self._driver = driver = self._driver or self._connect()
            self._sessions_by_driver[driver] += 1
        try:
            yield driver
        finally:
            with self._lock:
                self._sessions_by_driver[driver] -= 1
                self._close_unused()

    def _close_unused(self) -> None:
        """Close replaced drivers, but only once no other thread is using them."""
        for driver, count in list(self._sessions_by_driver.items()):
            if driver is not self._driver and not count:
                del self._sessions_by_driver[driver]
                driver.close()

    def _connect(self) -> neo4j.Driver:
        status = self._start_local_server()
        uri, auth, self._name = self._address_of(status)
        self._server_process = None
        if status:
            with suppress(psutil.NoSuchProcess):  # the version check below reports a dead server
                self._server_process = psutil.Process(status.pid)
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
