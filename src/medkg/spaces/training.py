"""Trains on a snapshot of the graph, and scores the result on the held-out facts."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from torch import Tensor

from medkg.embeddings.data.triples import AnswerIndex, Ints, both_directions
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.encoders.cache import Encoded
from medkg.embeddings.evaluation.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.training.trainer import TrainingData, train
from medkg.embeddings.training.warm_start import WarmStart
from medkg.progress import Progress
from medkg.spaces.snapshot import GraphSnapshot
from medkg.spaces.store.manifest import TrainingSummary


@dataclass(frozen=True)
class TrainingResult:
    """A trained model and its vectors, on the CPU, ready to be saved as a run."""

    embedder: Embedder
    vectors: Tensor
    gate: Ints  # the held-out facts
    pending_changes: Ints  # for each entity, the changed facts that its vector does not reflect
    summary: TrainingSummary


def gate_metrics(
    snapshot: GraphSnapshot, embedder: Embedder, vectors: Tensor, gate: Ints
) -> dict[str, float]:
    """Return the filtered metrics of the held-out facts, or nothing if there are none."""
    if not len(gate):
        return {}
    model, count = embedder.model, snapshot.linked_count
    known = AnswerIndex(snapshot.subgraph.triples, count, model.relation_count)
    queries = both_directions(gate, model.relation_count)
    return summarize(rank_tails(model, vectors, count, queries, known))


def train_in_full(
    snapshot: GraphSnapshot,
    splits: tuple[Ints, Ints, Ints],
    encoded: Encoded,
    recipe: Recipe,
    options: RunOptions,
    home: Path,
    progress: Progress,
    start: WarmStart | None = None,
    phase_steps: int | None = None,
) -> TrainingResult:
    """Train on the training, validation and gate `splits`, from scratch or from `start`."""
    (training, valid, gate), subgraph = splits, snapshot.subgraph
    data = TrainingData(
        snapshot.linked_count,
        len(subgraph.relations),
        training,
        valid,
        encoded.features,
        train_on_valid=True,
        start=start,
        phase_steps=phase_steps,
    )
    trained = train(data, recipe, options, home / "checkpoints", progress)
    vectors = trained.vectors(len(subgraph.ids))
    summary = TrainingSummary(
        options=replace(options, device=str(trained.device)),
        encoders=encoded.revisions,
        metrics=gate_metrics(snapshot, trained.embedder, vectors, gate),
        schedule=trained.schedule,
        # A run that a time limit cut short does not show how many steps the graph needs.
        phase_steps=None if options.time_limit else trained.schedule.length,
    )
    pending = np.zeros(len(vectors), np.int64)
    return TrainingResult(trained.embedder.cpu(), vectors.cpu(), gate, pending, summary)
