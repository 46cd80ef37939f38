"""Runs `medkg refresh`. If nothing has changed, it ends without importing torch."""

from medkg.database.connection import Database
from medkg.database.lease import Lease, hold_lease
from medkg.database.sources import require_complete
from medkg.embeddings.recipe import Recipe
from medkg.errors import DatabaseError, InputError, NotFoundError, TrainingError
from medkg.progress import Progress
from medkg.results import RefreshReport, SpaceRefresh
from medkg.spaces.refresh.options import RefreshOptions
from medkg.spaces.snapshot import GraphSnapshot, take_snapshot
from medkg.spaces.store.cleanup import clear_unused_generations
from medkg.spaces.store.history import history_entry
from medkg.spaces.store.registry import Space, entities_with_vector, find_space, list_spaces

_WORST_FIRST = ("failed", "rejected", "retrained", "updated", "unchanged")
_FAILURES = (DatabaseError, InputError, TrainingError, OSError, MemoryError)


def refresh(
    database: Database, name: str | None, options: RefreshOptions, progress: Progress
) -> RefreshReport:
    """Refresh the named space, or every space. One that fails does not stop the others."""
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
        modalities = space.served.modalities
        if modalities is None:
            modalities = list(Recipe(space.model).used_modalities)
        snapshot = take_snapshot(database, space.selection, tuple(modalities))
    except _FAILURES:
        with history_entry(lease, space.name, "refresh"):
            raise
    if not options.full and _is_current(database, space, snapshot):
        return SpaceRefresh(space.name, "unchanged", space.run)
    with history_entry(lease, space.name, "refresh") as entry:
        from medkg.spaces.refresh.reembedding import reembed

        return reembed(lease, space, snapshot, options, entry, progress)


def _is_current(database: Database, space: Space, snapshot: GraphSnapshot) -> bool:
    """Also count the vectors, as an entity that was deleted and created again has lost its own."""
    same = snapshot.fingerprint == space.served.fingerprint
    return same and len(entities_with_vector(database, space.index)) == space.served.entity_count
