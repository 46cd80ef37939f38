"""Check and time the CUDA path, with no data and no Neo4j: `python -m benchmarks.gpu`."""

import sys
import time

import numpy as np
import torch

from benchmarks.common import report
from benchmarks.kernel_check import check_kernels
from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import AnswerIndex, both_directions
from medkg.embeddings.devices import choose_device
from medkg.embeddings.evaluation.ranking import rank_tails, summarize
from medkg.embeddings.kernels import backend_for
from medkg.embeddings.recipe import MODELS, Recipe, RunOptions
from medkg.embeddings.training.trainer import Trainer, TrainingData, train


def check_models(device: str) -> None:
    """Each model must learn groups that share their tails, and a seed must repeat."""
    random = np.random.default_rng(0)
    triples = [(m, slot % 3, 300 + m // 25 * 6 + slot) for m in range(300) for slot in range(6)]
    held, rest = np.split(random.permutation(np.array(triples)), [150])
    features = {"text": Features(torch.arange(372), torch.randn(372, 48).half())}
    data, known = (
        TrainingData(372, 3, rest, held[:0], features),
        AnswerIndex(np.array(triples), 372, 3),
    )
    for name in (*MODELS, "mri-rotate"):
        recipe = Recipe(name, 32, epochs=40, queries=256)
        first, second = (train(data, recipe, RunOptions(device=device)) for _ in range(2))
        vectors = first.vectors(372)
        ranks = rank_tails(first.embedder.model, vectors, 372, both_directions(held, 3), known)
        report(f"{name}: MRR", summarize(ranks)["mrr"], at_least=0.8)
        report(
            "  Difference on a second run", float((vectors - second.vectors(372)).abs().max()), 0
        )


def time_throughput(device: str, entities: int = 1_000_000, steps: int = 100) -> None:
    triples = np.unique(
        np.random.default_rng(0).integers(0, (entities, 20, entities), (10 * entities, 3)), axis=0
    )
    data, started = TrainingData(entities, 20, triples, triples[:0]), time.perf_counter()
    trainer = Trainer(
        data, Recipe("rotate", queries=256, negatives=0), RunOptions(device=device), None
    )
    float(trainer.step(1, False))
    report("Start-up, with indexing the triples, s", time.perf_counter() - started)
    started = time.perf_counter()
    float(sum(trainer.step(1, False) for _ in range(steps)))
    rate = steps * trainer.sampler.blocks * trainer.sampler.size / (time.perf_counter() - started)
    report("Million triples a second, 256 candidates each", rate / 1e6, at_least=30)


if __name__ == "__main__":
    name = sys.argv[1] if sys.argv[1:] else "cuda"
    backend = backend_for(torch.empty(0, device=choose_device(name)))
    report("Largest error of the fused kernels", check_kernels(backend, name), at_most=1e-4)
    check_models(name)
    time_throughput(name)
