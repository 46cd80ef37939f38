"""The main job: pull, encode, train, evaluate, publish."""

from dataclasses import asdict

import numpy as np

from medkg.database.connection import Database
from medkg.database.lease import hold_lease
from medkg.database.sources import require_complete
from medkg.embeddings.answers import AnswerIndex, both_directions
from medkg.embeddings.devices import choose_device
from medkg.embeddings.encoding import encode_contents
from medkg.embeddings.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.trainer import TrainingData, train
from medkg.images import ImageStore
from medkg.progress import Progress, timed
from medkg.results import EmbedReport
from medkg.spaces.publish import publish
from medkg.spaces.pull import pull
from medkg.spaces.registry import claim_name, register_generation
from medkg.spaces.runs import new_run_id, save_run
from medkg.spaces.selection import Selection


def embed(
    database: Database,
    space: str | None,
    selection: Selection,
    recipe: Recipe,
    options: RunOptions,
    progress: Progress,
) -> EmbedReport:
    home, device = database.settings.medkg_home, choose_device(options.device)
    seconds: dict[str, float] = {}
    with hold_lease(database, "medkg embed") as lease:
        require_complete(database)
        space, selection = claim_name(database, space, selection)
        progress("Pulling the graph")
        with timed(seconds, "pull"):
            pulled = pull(database, selection, recipe.used_modalities)
        subgraph, relation_count = pulled.subgraph, len(pulled.subgraph.relations)
        with timed(seconds, "encode"):
            images = ImageStore(home)
            encoded = encode_contents(pulled.contents, recipe, device, home, images.path, progress)
        with timed(seconds, "train"):
            training, valid, gate = subgraph.split()
            data = TrainingData(
                pulled.linked, relation_count, training, valid, encoded.features, True
            )
            trained = train(data, recipe, options, home / "checkpoints", progress)
            vectors = trained.vectors(len(subgraph.ids))
        with timed(seconds, "evaluate"):
            metrics = {}
            if len(gate):
                known = AnswerIndex(subgraph.triples, pulled.linked, relation_count)
                queries, model = both_directions(gate, relation_count), trained.embedder.model
                metrics = summarize(rank_tails(model, vectors, pulled.linked, queries, known))
        with timed(seconds, "publish"):
            run, vectors = new_run_id(), vectors.cpu()
            register_generation(lease, run)
            notes = {
                "options": asdict(options) | {"device": str(device)},
                "selection": asdict(selection),
                "encoders": encoded.revisions,
                "metrics": metrics,
                "schedule": asdict(trained.schedule),
            }
            checksum = save_run(home / "runs" / run, pulled, trained.embedder, vectors, gate, notes)
            # An entity with no facts and no readable content is all zeros, and has no cosine.
            placed = np.flatnonzero(vectors.any(1).numpy())
            facts = {
                "checksum": checksum,
                "selection": selection.to_json(),
                "model": recipe.model,
                "entities": len(placed),
                "facts": len(subgraph.triples),
                "mrr": metrics.get("mrr"),
            }
            ids = [subgraph.ids[row] for row in placed.tolist()]
            publish(lease, space, run, ids, vectors.numpy()[placed], facts, progress)
    return EmbedReport(
        space=space,
        run=run,
        model=recipe.model,
        device=str(device),
        entities=len(placed),
        facts=len(subgraph.triples),
        held_out_facts=len(gate),
        mrr=metrics.get("mrr"),
        metrics=metrics,
        modalities={name: int((found.rows >= 0).sum()) for name, found in trained.features.items()},
        unreadable=encoded.unreadable,
        capped_entities=pulled.capped,
        steps=trained.schedule.step,
        seconds=seconds,
    )
