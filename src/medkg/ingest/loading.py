"""This module runs a load from start to finish: it reads and checks everything, then writes."""

import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from medkg.database.connection import Database
from medkg.database.lease import Lease, hold_lease
from medkg.database.sources import mark_finished, mark_unfinished
from medkg.errors import MedkgError
from medkg.graph_schema import NAME_INDEX
from medkg.graph_schema.relations import DERIVED_SOURCE
from medkg.ingest.planning.plan import Plan
from medkg.ingest.planning.stored_graph import StoredGraph
from medkg.ingest.stage import Stage, no_cycle_collection
from medkg.ingest.writers import bulk_import
from medkg.ingest.writers.accession_merges import merge_accessions
from medkg.ingest.writers.bolt import warm_query_cache, write_plan
from medkg.ingest.writers.same_as import link_equal_concepts
from medkg.ingest.writers.unused_entities import drop_unused_entities
from medkg.io.images import ImageStore
from medkg.progress import Progress, timed
from medkg.results import LoadReport

# For fewer facts, starting the bulk importer and restarting the server cost more than they save.
BULK_FACTS = 1_000_000

Reader = Callable[[Callable[[str], Stage]], None]


def load(
    database: Database,
    paths: Sequence[Path],
    read: Reader,
    replace: bool,
    progress: Progress,
    check_stage: Callable[[Lease, Stage], None] | None = None,
) -> LoadReport:
    """Load the files at `paths` into the graph, and report what changed.

    `read` parses the files. It is given a function that returns the stage for a source's name.
    `check_stage` is called with each stage before the first write, and may rename its source or
    refuse it. With `replace`, each source ends up holding exactly what the files hold.
    """
    report, home = LoadReport(), database.settings.medkg_home
    with scratch_folder(home) as scratch:
        with timed(report.seconds, "read"), _warming_up_server(database):
            stages = read_stages(read, scratch)
        with hold_lease(database, "medkg ingest") as lease:
            if check_stage:
                for source in stages:
                    check_stage(lease, stages[source])
            report.sources = sorted(stage.source for stage in stages.values())
            mark_unfinished(lease, report.sources, paths)
            for source in sorted(stages):
                _write_stage(stages.pop(source), lease, replace, scratch, report, progress)
            with timed(report.seconds, "link"):
                link_equal_concepts(lease, Stage(DERIVED_SOURCE, scratch), report, progress)
            with timed(report.seconds, "index"):
                database.await_index(NAME_INDEX)
            mark_finished(lease, report.sources, paths, replace)
    report.drop_zeros()
    return report


def read_stages(read: Reader, folder: Path) -> dict[str, Stage]:
    """Run a reader, and return the finished stage of each source. Stages spill into `folder`."""
    stages: dict[str, Stage] = {}

    def stage_for(source: str) -> Stage:
        if source not in stages:
            stages[source] = Stage(source, folder)
        return stages[source]

    with no_cycle_collection():
        read(stage_for)
    for stage in stages.values():
        stage.finish()
    return stages


def _write_stage(
    stage: Stage, lease: Lease, replace: bool, scratch: Path, report: LoadReport, progress: Progress
) -> None:
    database = lease.database
    report.skipped.update(stage.skipped)
    report.notes += stage.notes
    for digest, path in stage.images.items():
        ImageStore(database.settings.medkg_home).add(digest, path)
    progress("Comparing with the graph")
    with timed(report.seconds, "compare"):
        stored = StoredGraph(database)
        plan = Plan(stage, stored, replace, report)
    if (
        database.server
        and len(plan.facts.created) >= BULK_FACTS
        and bulk_import.is_database_empty(database)
    ):
        report.method = "importer"
        bulk_import.import_plan(plan, lease, database.server, scratch, progress)
        return
    with timed(report.seconds, "write"):
        write_plan(plan, lease, progress)
        if stored.has_entities:
            merge_accessions(lease, plan.merges, report)
            drop_unused_entities(lease, stage.source, report)


@contextmanager
def _warming_up_server(database: Database) -> Iterator[None]:
    """Warm up the server in the background, as its first queries take seconds."""

    def warm() -> None:
        with suppress(MedkgError):  # the load meets the same error and reports it
            warm_query_cache(database)

    timer = threading.Timer(0.2, warm)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


@contextmanager
def scratch_folder(home: Path) -> Iterator[Path]:
    """Yield a temporary folder, after clearing any that killed jobs left behind.

    It is in the home, because /tmp is often held in memory.
    """
    root = home / "staging"
    root.mkdir(parents=True, exist_ok=True)
    for lock in root.glob("*/in-use"):
        with suppress(Timeout), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent, ignore_errors=True)
    with TemporaryDirectory(dir=root) as folder, FileLock(Path(folder, "in-use")):
        yield Path(folder)
