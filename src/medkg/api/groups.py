"""Defines `kg.db`, `kg.spaces` and `kg.export`."""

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
    """A group of related methods, which shares its graph's connection."""

    def __init__(self, database: Database, progress: Progress) -> None:
        self._database, self._progress = database, progress


class Server(Group):
    """These methods manage the home's local Neo4j, and its backups."""

    def start(self) -> ServerStatus:
        """Start the local server, unless it is running.

        Returns:
            The server's status, as `status` gives it.
        """
        return self._local().start(self._progress)

    def stop(self) -> ServerStatus:
        """Stop the local server. The graph is kept.

        Returns:
            The server's status, as `status` gives it.
        """
        server = self._local()
        self._database.disconnect()
        return server.stop()

    def status(self) -> ServerStatus:
        """Tell whether the server is running, without starting it.

        Returns:
            An object with `running`, `pid`, `uri`, `username` and `password_file`. A server of your
                own counts as running if medkg can query it.
        """
        if self._database.server:
            return self._database.server.status()
        settings = self._database.settings
        try:
            running = bool(self._database.read("RETURN 1"))
        except DatabaseError:
            running = False
        return ServerStatus(running, None, settings.neo4j_uri, settings.neo4j_username, None)

    def backup(self, path: str | PathLike[str]) -> BackupReport:
        """Write the graph, runs, images and models to one zip file.

        With a server of your own, the graph is not included.

        Args:
            path: The file to create, which must not exist.

        Returns:
            What the backup holds.
        """
        from medkg.jobs.backup import back_up

        return back_up(self._database, Path(path), self._progress)

    def restore(self, path: str | PathLike[str], *, replace: bool = False) -> BackupReport:
        """Restore a backup into this home.

        Args:
            path: The backup's zip file.
            replace: Whether an existing graph, or a model of the same name, may be overwritten.

        Returns:
            What was restored.
        """
        from medkg.jobs.backup import restore

        return restore(self._database, Path(path), replace, self._progress)

    def _local(self) -> LocalServer:
        if self._database.server is None:
            raise InputError("NEO4J_URI names a server of your own, which medkg does not manage")
        return self._database.server


class Spaces(Group):
    """These methods list and manage the published embedding spaces."""

    def list(self) -> pd.DataFrame:
        """List the spaces.

        Returns:
            A row for each space, with its `name`, `model`, `dimension`, numbers of `entities` and
                `facts`, held-out `mrr`, `generation` and `selection`.
        """
        spaces = list_spaces(self._database).values()
        rows = [
            [
                *(space.name, space.model, space.dimension, space.served.entity_count),
                *(space.served.fact_count, space.served.mrr, space.generation),
                space.selection.to_json(),
            ]
            for space in spaces
        ]
        return pd.DataFrame(rows, columns=_SPACE_COLUMNS, dtype=object)

    def history(self, name: str | None = None) -> pd.DataFrame:
        """List each embed, refresh and rollback, the newest first.

        Args:
            name: The space whose history to list. By default, all spaces are listed.

        Returns:
            A row for each job, with its start, outcome, metrics, changes, settings and losses.
        """
        return list_history(self._database, name)

    def rollback(self, name: str = "default") -> str:
        """Serve the run before the present one. A second rollback undoes the first.

        Args:
            name: The name of the space.

        Returns:
            The id of the run that is now served.
        """
        from medkg.spaces.store.rollback import roll_back

        with hold_lease(self._database, "medkg spaces rollback") as lease:
            return roll_back(lease, name)

    def drop(self, name: str) -> None:
        """Delete a space with its vectors, indexes and runs.

        Args:
            name: The name of the space.
        """
        with hold_lease(self._database, "medkg spaces drop") as lease:
            drop_space(lease, name)


class Export(Group):
    """These methods write parts of the graph to files for other tools."""

    def triples(self, path: str | PathLike[str]) -> int:
        """Write every fact as a row of head, relation and tail.

        Args:
            path: The `.parquet` or `.tsv` file to write. A TSV has no header.

        Returns:
            The number of rows.
        """
        from medkg.spaces.query.export import export_triples

        require_complete(self._database)
        return export_triples(self._database, Path(path), self._progress)

    def vectors(self, path: str | PathLike[str], *, space: str = "default") -> int:
        """Write each entity's id, name, kind and vector.

        Args:
            path: The `.parquet` or `.tsv` file to write.
            space: The name of the embedding space.

        Returns:
            The number of rows.
        """
        from medkg.spaces.query.export import export_vectors

        published = find_space(self._database, space)
        return export_vectors(self._database, published, Path(path), self._progress)
