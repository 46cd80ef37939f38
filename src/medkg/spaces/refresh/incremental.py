"""Carrying a trained model over to a changed graph, and moving only what the change touched."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from medkg.embeddings.data.features import Features, has_content
from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.devices import seeded
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.sparse_embedding import Table
from medkg.embeddings.training.batch_size import query_weights, sampler_for
from medkg.embeddings.training.objective import batch_loss
from medkg.embeddings.training.optimizer import Optimizer
from medkg.embeddings.training.warm_start import Earlier
from medkg.progress import Progress

_CPU = torch.device("cpu")
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 20, 150, 1500
_RATE = 0.3  # of a full run's, as the vectors start near their places
_REPLAY = 0.2  # of the queries, drawn from the whole graph


@torch.no_grad()
def update(
    earlier: Earlier,
    triples: Ints,
    linked: int,
    moved: Mask,
    carrying: Mask,
    features: Mapping[str, Features],
    seed: int,
    progress: Progress,
) -> tuple[Embedder, Tensor]:
    """The model and every vector. Only the `moved` entities need `features`, and only they change.

    It runs on the CPU, as its few steps would not repay a GPU's start.
    """
    old, index = earlier.embedder, AnswerIndex(triples, linked, len(earlier.relations))
    carrying = np.where(moved, has_content(features, len(moved)), carrying)
    with seeded(seed):
        embedder = old.untrained(
            old.recipe, triples, index.relation_count, carrying[:linked], old.widths
        )
    embedder.take_over(old, earlier.entities, earlier.relations)
    embedder.follow(index)
    vectors = earlier.vectors[earlier.entities]
    rows = np.flatnonzero(moved)
    vectors[rows] = embedder.vectors(len(moved), features)[rows]
    # A record's vector is computed from its facts, so it is in place already.
    if (learning := moved[:linked] & ~embedder.records).any():
        untrained = (earlier.entities < 0) | (earlier.entities >= old.entity_count)
        _start_from_neighbours(embedder, vectors, index, learning & untrained[:linked], carrying)
        _train(_Finished(embedder, vectors[:linked], learning), index, learning, seed, progress)
        assert isinstance(embedder.structure, Table)
        ids = torch.from_numpy(np.flatnonzero(learning))
        embedder.structure.weight[ids] = embedder.own_rows_for(ids, vectors[ids], features)
        vectors[ids] = embedder.vectors_of(ids, features)
    return embedder, vectors


def _start_from_neighbours(
    embedder: Embedder, vectors: Tensor, index: AnswerIndex, new: Mask, carrying: Mask
) -> None:
    """The mean of where its neighbours' facts put it, and of where its content does."""
    from medkg.embeddings.data.dgl_backend import dgl

    queries = np.repeat(np.arange(len(index.keys)), np.diff(index.starts))
    told = new[index.answers] & ~new[index.entities[queries]]
    if not told.any():
        return
    asking, sources = np.unique(queries[told], return_inverse=True)
    targets, ends = np.unique(index.answers[told], return_inverse=True)
    guesses, model = vectors[index.entities[asking]], embedder.model
    if model.sign < 0 and not model.keyed:  # there a query is a point among the entities
        relations = model.relation_rows(torch.from_numpy(index.relations[asking])[None])
        guesses = model.query(guesses[None], relations)[0]
    block = dgl.create_block((torch.from_numpy(sources), torch.from_numpy(ends)))
    trust = torch.from_numpy(np.where(carrying[targets], 0.5, 1).astype(np.float32))
    vectors[targets] = vectors[targets].lerp(dgl.ops.copy_u_mean(block, guesses), trust[:, None])


class _Finished(Embedder):
    """An embedder's vectors as a plain table, scored as it scores them, with all else frozen."""

    def __init__(self, embedder: Embedder, vectors: Tensor, learning: Mask) -> None:
        recipe = replace(embedder.recipe, optimizer="adagrad", learning_rate=None)
        relation_count = embedder.model.relation_count
        super().__init__(recipe, len(vectors), relation_count, {}, {"structure.weight": vectors})
        self.model.load_state_dict(embedder.model.state_dict())
        self.regularization, self._rankers = embedder.regularization, embedder.rankers()
        self.requires_grad_(False)
        relations = self.model.relations
        relations.learning = torch.zeros(len(relations.weight), dtype=torch.bool)
        self.structure.learning = torch.from_numpy(learning)

    def rankers(self) -> list[tuple[slice, float]]:
        return self._rankers


def _train(
    plain: _Finished, index: AnswerIndex, learning: Mask, seed: int, progress: Progress
) -> None:
    """Train the `learning` rows in place, on the queries that they ask or answer."""
    counts = np.diff(index.starts)
    answered = np.add.reduceat(learning[index.answers], index.starts[:-1], dtype=np.int64)
    touched = np.where(learning[index.entities], 1, answered / counts) * query_weights(plain, index)
    weights = touched + _REPLAY * touched.sum() * counts / counts.sum() + 1e-9
    sampler = sampler_for(plain, index, weights, (seed,), _CPU)
    steps = min(max(math.ceil(_EPOCHS * sampler.steps_per_pass), _FEWEST_STEPS), _MOST_STEPS)
    optimizer = Optimizer(plain)
    with torch.enable_grad():
        for step in range(steps):
            progress("Training what changed", step, steps)
            batch_loss(plain, {}, sampler.batch(step, _CPU), False).backward()
            optimizer.step(_RATE * (1 - step / steps))
