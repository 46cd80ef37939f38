"""Chooses the size of a batch and of its blocks, for a model and a device."""

import numpy as np
import torch
from numpy.typing import NDArray

from medkg.embeddings.data.triples import AnswerIndex
from medkg.embeddings.devices import free_bytes
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.training.sampling import Sampler

_TRIPLES_PER_GPU_BLOCK = 125_000
_RELATION_SPECIFIC_BLOCKS = 8


def query_weights(embedder: Embedder, index: AnswerIndex) -> NDArray[np.float64]:
    """Return how often each query is drawn in an epoch."""
    chosen = embedder.recipe.frequency_power
    default = embedder.representation.defaults.frequency_power
    return np.diff(index.starts) ** float(default if chosen is None else chosen)


def make_sampler(
    embedder: Embedder,
    index: AnswerIndex,
    weights: NDArray[np.float64],
    seed: tuple[int, ...],
    device: torch.device,
) -> Sampler:
    recipe, model = embedder.recipe, embedder.model
    size, threads = 128 if model.fused else 512, 0
    # A step on one relation alone would undo what the steps on the others learned.
    blocks = _RELATION_SPECIFIC_BLOCKS if model.relation_specific_keys else 1
    queries = recipe.queries or size // blocks
    negatives = size // min(blocks, 2) if recipe.negatives is None else recipe.negatives
    if device.type == "cuda":  # small steps would leave a GPU waiting for Python
        row_bytes = 64 * (queries + recipe.dimension + sum(embedder.representation.widths.values()))
        fitting = free_bytes(device) // 2 // (row_bytes * (2 * queries + negatives))
        usual_steps = min(max(len(index.answers) // 2 // _TRIPLES_PER_GPU_BLOCK, 1), 128)
        blocks = max(1, min(blocks * usual_steps, fitting))
        threads = min(torch.get_num_threads(), 8)
    return Sampler(
        index,
        blocks=blocks,
        queries=queries,
        negatives=negatives,
        weights=weights,
        by_relation=model.relation_specific_keys,
        seed=seed,
        threads=threads,
    )
