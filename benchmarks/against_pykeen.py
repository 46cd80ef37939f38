"""Training and ranking beside PyKEEN, at the same dimension, in one run.

`python -m benchmarks.against_pykeen DIR [--model M...] [--seconds S] [--device D]`. PyKEEN trains
for S seconds; medkg then gets doubling time limits, start-up included, until it reaches that MRR.
Both are scored on one sample of the validation split, filtered by all splits.
"""

import argparse
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import model_resolver
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop
from pykeen.training.callbacks import TrainingCallback
from pykeen.triples import CoreTriplesFactory

from benchmarks.common import report
from medkg.embeddings.data.dataset import read_dataset
from medkg.embeddings.data.triples import AnswerIndex, both_directions
from medkg.embeddings.evaluation.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.training.trainer import TrainingData, train

# How many of medkg's real numbers make one of PyKEEN's dimensions.
WIDTHS = {"rotate": 2, "complex": 2, "simple": 2, "transd": 2, "quate": 4}


class OutOfTime(Exception):
    pass


class Deadline(TrainingCallback):
    """Counts from the first batch, so PyKEEN's start-up is free."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds, self.started = seconds, None

    def on_batch(self, *_, **__) -> None:
        self.started = self.started or time.perf_counter()
        if time.perf_counter() - self.started > self.seconds:
            raise OutOfTime


def run_pykeen(dataset, sample, options) -> tuple[float, float]:
    """Its MRR, and its seconds for each ranking query."""
    factory = CoreTriplesFactory.create(
        torch.tensor(dataset.splits["train"]),
        dataset.candidate_count,
        len(dataset.relations),
        create_inverse_triples=options.model == "nodepiece",  # it needs them
    )
    size = Recipe().dimension // WIDTHS.get(options.model, 1)
    extras = {"relation_dim": size} if options.model in ("transr", "transd") else {}
    if options.model == "complex":  # from its own unit normal start, it learns nothing in a minute
        extras = dict.fromkeys(("entity_initializer", "relation_initializer"), "xavier_normal")
    model = model_resolver.make(
        options.model,
        triples_factory=factory,
        embedding_dim=size,
        loss="crossentropy",
        random_seed=0,
        **extras,
    ).to(options.device)
    make_loop = LCWATrainingLoop
    if options.negatives:
        sampling = {"num_negs_per_pos": options.negatives}
        make_loop = partial(SLCWATrainingLoop, negative_sampler_kwargs=sampling)
    loop = make_loop(
        model=model,
        triples_factory=factory,
        optimizer="adam",
        optimizer_kwargs={"lr": options.rate},
        automatic_memory_optimization=False,
    )
    with suppress(OutOfTime):
        loop.train(
            factory, 10**6, options.batch, callbacks=Deadline(options.seconds), use_tqdm=False
        )
    known = np.concatenate([dataset.splits[name] for name in ("train", "valid", "test")])
    filters, mrrs, seconds = torch.tensor(known), [], []
    sizes = (4, 32) if options.device == "cpu" else (64, 512)
    # Each half is ranked at another batch size, and the quicker one counts.
    for half, batch_size in zip(np.split(sample, 2), sizes, strict=True):
        started = time.perf_counter()
        result = RankBasedEvaluator().evaluate(
            model,
            torch.tensor(half),
            additional_filter_triples=filters,
            batch_size=batch_size,
            use_tqdm=False,
        )
        seconds.append((time.perf_counter() - started) / (2 * len(half)))
        mrrs.append(result.get_metric("both.realistic.mrr"))
    return np.mean(mrrs), min(seconds)


def compare(dataset, options) -> None:
    splits, count, relations = dataset.splits, dataset.candidate_count, len(dataset.relations)
    shuffled = np.random.default_rng(0).permutation(splits["valid"])
    sample = shuffled[: min(options.sample, len(shuffled)) // 2 * 2]
    goal, their_query = run_pykeen(dataset, sample, options)
    report(f"{options.model}: PyKEEN's MRR after {options.seconds:g} s", goal)
    known = AnswerIndex(np.concatenate(list(splits.values())), len(dataset.entities), relations)
    data = TrainingData(count, relations, splits["train"], splits["valid"])
    limit, mrr = 1.0, -1.0
    while mrr < goal and limit < options.seconds:
        limit *= 2
        trained = train(data, Recipe(options.model), RunOptions(0, limit, options.device))
        model, vectors = trained.embedder.model, trained.vectors(count)
        ranks = rank_tails(model, vectors, count, both_directions(sample, relations), known)
        mrr = summarize(ranks)["mrr"]
        report(f"  medkg's after {trained.schedule.seconds:.1f} s", mrr)
    started, many = time.perf_counter(), both_directions(shuffled[:5000], relations)
    rank_tails(model, vectors, count, many, known)
    our_query = (time.perf_counter() - started) / len(many)
    target = (20 if options.device == "cpu" else 50) if options.model == "rotate" else 5
    speed_up = options.seconds / trained.schedule.seconds if mrr >= goal else 0
    report("  Times as fast to that MRR", speed_up, at_least=target)
    report("  PyKEEN's ranking query, ms", 1000 * their_query)
    report("  Times as fast to rank", their_query / our_query, at_least=40)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", nargs="+", default=["rotate"], dest="models")
    parser.add_argument("--sample", type=int, default=300, help="of validation triples")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rate", type=float, default=0.03, help="PyKEEN's learning rate")
    parser.add_argument("--batch", type=int, default=2048, help="PyKEEN's batch size")
    parser.add_argument("--negatives", type=int, default=4, help="PyKEEN's; 0 is every entity")
    given = parser.parse_args()
    files = read_dataset(given.folder)
    for name in given.models:
        given.model = name
        compare(files, given)
