"""`kg.db`, `kg.spaces` and `kg.export`."""

from os import PathLike
from pathlib import Path

import pandas as pd

from medkg.api.errors import ReportsStorageErrors
from medkg.database.connection import Database
from medkg.database.lease import hold_lease
from medkg.database.server import LocalServer, ServerStatus
from medkg.database.sources import require_complete
from medkg.errors import DatabaseError, InputError
from medkg.progress import Progress
from medkg.results import BackupReport
from medkg.spaces.store.cleanup import drop_space
from medkg.spaces.store.history import list_history
from medkg.spaces.store.registry import find_space, list_spaces

_SPACE_COLUMNS = [
    "name",
    "model",
    "dimension",
    "entities",
    "facts",
    "mrr",
    "generation",
    "selection",
]


class Group(ReportsStorageErrors):
    def __init__(self, database: Database, progress: Progress) -> None:
        self._database, self._progress = database, progress


class Server(Group):
    def start(self) -> ServerStatus:
        return self._local().start(self._progress)

    def stop(self) -> ServerStatus:
        server = self._local()
        self._database.disconnect()
        return server.stop()

    def status(self) -> ServerStatus:
        """Starts nothing. A server of the user's own is running if medkg can use it."""
        if self._database.server:
            return self._database.server.status()
        settings = self._database.settings
        try:
            running = bool(self._database.read("RETURN 1"))
        except DatabaseError:
            running = False
        return ServerStatus(running, None, settings.neo4j_uri, settings.neo4j_username, None)

    def backup(self, path: str | PathLike[str]) -> BackupReport:
        """The graph and the models; with a server of the user's own, the models alone."""
        from medkg.jobs.backup import back_up

        return back_up(self._database, Path(path), self._progress)

    def restore(self, path: str | PathLike[str], *, replace: bool = False) -> BackupReport:
        """It overwrites a graph or a model only with `replace`."""
        from medkg.jobs.backup import restore

        return restore(self._database, Path(path), replace, self._progress)

    def _local(self) -> LocalServer:
        if self._database.server is None:
            raise InputError("NEO4J_URI names a server of your own, which medkg does not manage")
        return self._database.server


class Spaces(Group):
    def list(self) -> pd.DataFrame:
        spaces = list_spaces(self._database).values()
        rows = [[space.stored.get(column) for column in _SPACE_COLUMNS] for space in spaces]
        return pd.DataFrame(rows, columns=_SPACE_COLUMNS, dtype=object)

    def history(self, name: str | None = None) -> pd.DataFrame:
        """Each embed, refresh and rollback, the newest first."""
        return list_history(self._database, name)

    def rollback(self, name: str = "default") -> str:
        """Serve the run before the present one, and return its id."""
        from medkg.spaces.store.rollback import roll_back

        with hold_lease(self._database, "medkg spaces rollback") as lease:
            return roll_back(lease, name)

    def drop(self, name: str) -> None:
        """Delete a space with its vectors, indexes and runs."""
        with hold_lease(self._database, "medkg spaces drop") as lease:
            drop_space(lease, name)


class Export(Group):
    """Each writes a .parquet or .tsv file and returns its number of rows."""

    def triples(self, path: str | PathLike[str]) -> int:
        from medkg.spaces.query.export import export_triples

        require_complete(self._database)
        return export_triples(self._database, Path(path), self._progress)

    def vectors(self, path: str | PathLike[str], *, space: str = "default") -> int:
        from medkg.spaces.query.export import export_vectors

        published = find_space(self._database, space)
        return export_vectors(self._database, published, Path(path), self._progress)
