"""This module backs up the graph, runs, images and models to one zip file, and restores them."""

import filecmp
import json
import os
import shutil
import zipfile
import zlib
from importlib.metadata import version
from pathlib import Path

from medkg.database.connection import Database
from medkg.database.lease import hold_lease
from medkg.errors import InputError
from medkg.graph_schema import SCHEMA_VERSION
from medkg.ingest.loading import scratch_folder
from medkg.ingest.writers.bulk_import import is_database_empty
from medkg.io.files import atomic_write, make_private
from medkg.progress import Progress
from medkg.results import BackupReport
from medkg.spaces.store.cleanup import clear_unused_generations, register_runs_of_restore

FORMAT_VERSION = 1
_MANIFEST, _DUMP = "medkg-backup.json", "neo4j.dump"
_FOLDERS = ("runs", "images", "models")


def back_up(database: Database, path: Path, progress: Progress) -> BackupReport:
    """Write a backup to the new file `path`.

    Neo4j Community can dump only a stopped database, so the local server pauses meanwhile.
    """
    home, server = database.settings.medkg_home, database.server
    if path.exists() or not path.parent.is_dir():
        cause = "exists already" if path.exists() else "is in no folder that exists"
        raise InputError(f"{path}: {cause}: name a new file")
    with hold_lease(database, "medkg db backup") as lease, scratch_folder(home) as scratch:
        clear_unused_generations(lease)
        if server:
            with lease.paused:
                server.dump_database(scratch, progress)
        names = _stored_files(home)
        manifest = {
            "format_version": FORMAT_VERSION,
            "schema_version": SCHEMA_VERSION,
            "medkg": version("medkg"),
        }
        with atomic_write(path, private=True) as unfinished:
            with zipfile.ZipFile(unfinished, "w") as archive:
                archive.writestr(_MANIFEST, json.dumps(manifest))
                if server:
                    archive.write(scratch / _DUMP, _DUMP)
                for done, name in enumerate(names):
                    progress("Writing the backup", done, len(names))
                    archive.write(home / name, name)
            with unfinished.open("rb") as written:
                os.fsync(written.fileno())
    return _report(path, bool(server), names)


def restore(database: Database, path: Path, replace: bool, progress: Progress) -> BackupReport:
    """Restore a backup. Nothing changes until the whole file has been read and checked."""
    home = database.settings.medkg_home
    with scratch_folder(home) as scratch:
        progress("Reading the backup")
        unpacked = _unpack(path, scratch / "backup")
        server = database.server if (unpacked / _DUMP).exists() else None
        names = _stored_files(unpacked)
        loaded = server and server.load_database(scratch / "loader", unpacked)
        with hold_lease(database, "medkg db restore") as lease:
            conflicting_models = [
                name for name in names if _differs_from_saved_model(name, home, unpacked)
            ]
            if not replace and (conflicting_models or (server and not is_database_empty(database))):
                what = (
                    f"the model {conflicting_models[0].stem!r}"
                    if conflicting_models
                    else "the graph"
                )
                raise InputError(f"restoring would overwrite {what} in {home}: pass --replace")
            if server:
                register_runs_of_restore(lease, {n.parts[1] for n in names if n.parts[0] == "runs"})
            # Runs and images never change, so they can come first and wait for their graph.
            for name in names:
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                if name.parts[0] == "models":
                    make_private(unpacked / name)
                (unpacked / name).replace(home / name)
            if server and loaded:
                with lease.paused:
                    server.replace_database(loaded, progress)
                    lease.clear()
                lease.take()
                clear_unused_generations(lease)
    return _report(path, bool(server), names)


def _differs_from_saved_model(name: Path, home: Path, unpacked: Path) -> bool:
    """Tell whether the home has a model of this name that differs from the backup's."""
    is_model = name.parts[0] == "models" and (home / name).exists()
    return is_model and not filecmp.cmp(home / name, unpacked / name, shallow=False)


def _stored_files(root: Path) -> list[Path]:
    files = (file for name in _FOLDERS for file in sorted((root / name).rglob("*")))
    return [file.relative_to(root) for file in files if file.is_file()]


def _unpack(path: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if (
                manifest["format_version"] > FORMAT_VERSION
                or manifest["schema_version"] > SCHEMA_VERSION
            ):
                raise InputError(f"{path} was written by a newer medkg: upgrade medkg")
            size = sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(folder.parent).free:
                raise InputError(f"{path}: its {size / 1e9:.1f} GB do not fit on the home's disk")
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path}: not a whole medkg backup ({error})") from error
    except (FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    return folder


def _report(path: Path, graph: bool, names: list[Path]) -> BackupReport:
    counts = {
        kind: len({n.parts[: 3 if kind == "models" else 2] for n in names if n.parts[0] == kind})
        for kind in _FOLDERS
    }
    return BackupReport(path, graph, **counts)
