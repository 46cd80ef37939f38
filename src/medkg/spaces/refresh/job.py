"""`medkg refresh`. Finding that nothing has changed loads no torch."""

from medkg.database.connection import Database
from medkg.database.lease import Lease, hold_lease
from medkg.database.sources import require_complete
from medkg.embeddings.recipe import Recipe
from medkg.errors import DatabaseError, InputError, NotFoundError, TrainingError
from medkg.progress import Progress
from medkg.results import RefreshReport, SpaceRefresh
from medkg.spaces.refresh.options import RefreshOptions
from medkg.spaces.snapshot import Pulled, pull
from medkg.spaces.store.cleanup import clear_unused_generations
from medkg.spaces.store.history import recorded
from medkg.spaces.store.registry import Space, find_space, holders, list_spaces

_WORST_FIRST = ("failed", "rejected", "retrained", "updated", "unchanged")
_FAILURES = (DatabaseError, InputError, TrainingError, OSError, MemoryError)


def refresh(
    database: Database, name: str | None, options: RefreshOptions, progress: Progress
) -> RefreshReport:
    """Every space, or the one named. One that fails does not stop the others."""
    with hold_lease(database, "medkg refresh") as lease:
        clear_unused_generations(lease)
        spaces = list_spaces(database).values() if name is None else [find_space(database, name)]
        if not spaces:
            raise NotFoundError("there is no embedding space to refresh: run `medkg embed` first")
        results = []
        for space in spaces:
            try:
                results.append(_refresh_space(lease, space, options, progress))
            except _FAILURES as error:
                reason = str(error) or "out of memory"
                results.append(SpaceRefresh(space.name, "failed", space.run, reason))
    return RefreshReport(min((r.outcome for r in results), key=_WORST_FIRST.index), results)


def _refresh_space(
    lease: Lease, space: Space, options: RefreshOptions, progress: Progress
) -> SpaceRefresh:
    database = lease.database
    progress(f"Comparing the space {space.name!r} with the graph")
    try:
        require_complete(database)
        usual = Recipe(space.model).used_modalities
        pulled = pull(database, space.selection, tuple(space.stored.get("modalities", usual)))
    except _FAILURES:
        with recorded(lease, space.name, "refresh"):
            raise
    if not options.full and _is_current(database, space, pulled):
        return SpaceRefresh(space.name, "unchanged", space.run)
    with recorded(lease, space.name, "refresh") as entry:
        from medkg.spaces.refresh.reembedding import reembed

        return reembed(lease, space, pulled, options, entry, progress)


def _is_current(database: Database, space: Space, pulled: Pulled) -> bool:
    """An entity that was deleted and made again is the same, but for its missing vector."""
    same = pulled.fingerprint == space.stored.get("fingerprint")
    return same and len(holders(database, space.index)) == space.stored["entities"]
