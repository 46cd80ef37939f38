"""Runs the main job: take a snapshot of the graph, encode, train, evaluate and publish."""

from medkg.database.connection import Database
from medkg.database.lease import hold_lease
from medkg.database.sources import require_complete
from medkg.embeddings.devices import choose_device
from medkg.embeddings.encoders.cache import encode_contents
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.io.images import ImageStore
from medkg.progress import Progress, timed
from medkg.results import EmbedReport
from medkg.spaces.selection import Selection
from medkg.spaces.snapshot import take_snapshot
from medkg.spaces.store.history import history_entry
from medkg.spaces.store.publish import publish
from medkg.spaces.store.registry import claim_name
from medkg.spaces.store.saving import save_run
from medkg.spaces.training import train_in_full


def embed(
    database: Database,
    space: str | None,
    selection: Selection,
    recipe: Recipe,
    options: RunOptions,
    progress: Progress,
) -> EmbedReport:
    """Train on a selection of the graph, and publish the vectors as a new generation of a space."""
    home, device = database.settings.medkg_home, choose_device(options.device)
    seconds: dict[str, float] = {}
    with hold_lease(database, "medkg embed") as lease:
        require_complete(database)
        space, selection = claim_name(database, space, selection)
        progress("Pulling the graph")
        with timed(seconds, "pull"):
            snapshot = take_snapshot(database, selection, recipe.used_modalities)
        with history_entry(lease, space, "embed") as entry:
            with timed(seconds, "encode"):
                locate = ImageStore(home).path
                encoded = encode_contents(snapshot.contents, recipe, device, home, locate, progress)
            with timed(seconds, "train"):
                splits = snapshot.subgraph.split()
                result = train_in_full(snapshot, splits, encoded, recipe, options, home, progress)
            with timed(seconds, "publish"):
                pointer = save_run(lease, selection, snapshot, result)
                ids, vectors = snapshot.subgraph.ids, result.vectors.numpy()
                publish(lease, space, selection, ids, vectors, pointer, progress)
            entry.describe_training(result.embedder.recipe, result.summary, snapshot.fingerprint)
            entry.outcome, entry.run = "published", pointer.run
    assert result.summary.schedule
    used = {name: encoded.features[name] for name in result.embedder.representation.widths}
    return EmbedReport(
        space=space,
        run=pointer.run,
        model=recipe.model,
        device=str(device),
        entities=pointer.entity_count,
        facts=pointer.fact_count,
        held_out_facts=len(result.gate),
        mrr=pointer.mrr,
        metrics=result.summary.metrics,
        modalities={name: int((features.rows >= 0).sum()) for name, features in used.items()},
        unreadable=encoded.unreadable,
        capped_entities=snapshot.capped_hubs,
        steps=result.summary.schedule.step,
        seconds=seconds,
    )
