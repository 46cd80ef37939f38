"""Trains and scores a model on split files, with no database."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from medkg.embeddings.data.dataset import Dataset
from medkg.embeddings.data.triples import AnswerIndex, Ints, both_directions
from medkg.embeddings.devices import choose_device
from medkg.embeddings.encoders.cache import encode_contents
from medkg.embeddings.evaluation.leakage import count_overlap
from medkg.embeddings.evaluation.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.training.trainer import TrainedModel, TrainingData, train
from medkg.progress import Progress, silent
from medkg.results import Evaluation


def evaluate(
    dataset: Dataset, recipe: Recipe, options: RunOptions, home: Path, progress: Progress = silent
) -> Evaluation:
    """Train on the dataset, then rank its test and cold splits, which training never sees."""
    started, splits = time.perf_counter(), dataset.splits
    device = choose_device(options.device)
    encoded = encode_contents(
        dataset.contents, recipe, device, home, dataset.images.__getitem__, progress
    )
    encode_seconds = time.perf_counter() - started
    data = TrainingData(
        dataset.candidate_count,
        len(dataset.relations),
        splits["train"],
        splits["valid"],
        encoded.features,
    )
    trained = train(data, recipe, options, home / "checkpoints", progress)
    started = time.perf_counter()
    scores = score_split(dataset, trained, splits["test"], progress)
    return Evaluation(
        model=recipe.model,
        **scores,
        **count_overlap(splits["train"], splits["test"]),
        modalities=list(trained.features),
        device=str(device),
        steps=trained.schedule.step,
        encode_seconds=round(encode_seconds, 3),
        train_seconds=round(trained.schedule.seconds, 3),
        rank_seconds=round(time.perf_counter() - started, 3),
    )


def score_split(
    dataset: Dataset, trained: TrainedModel, triples: Ints, progress: Progress = silent
) -> dict[str, Any]:
    """Return the filtered metrics of `triples` on both sides, and of the cold split's tails."""
    total, relation_count, cold = (
        len(dataset.entities),
        len(dataset.relations),
        dataset.splits["cold"],
    )
    known = AnswerIndex(np.concatenate(list(dataset.splits.values())), total, relation_count)
    queries = np.concatenate([both_directions(triples, relation_count), cold])
    model, vectors = trained.embedder.model, trained.vectors(total)
    ranks = rank_tails(model, vectors, dataset.candidate_count, queries, known, progress)
    sides = ranks[: 2 * len(triples)].reshape(2, -1)
    return {
        **summarize(sides.ravel()),
        "tail": summarize(sides[0]),
        "head": summarize(sides[1]),
        "cold": summarize(ranks[2 * len(triples) :]) if len(cold) else None,
        "relations": {
            dataset.relations[relation]: summarize(sides[:, triples[:, 1] == relation].ravel())
            for relation in np.unique(triples[:, 1])
        },
    }
