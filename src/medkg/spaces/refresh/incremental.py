"""Carries a trained model over to a changed graph, and recomputes only the changed entities."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from medkg.embeddings.data.features import Features, entities_with_features
from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.devices import seeded
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.base import Dimensions, Representation
from medkg.embeddings.models import Model
from medkg.embeddings.sparse_embedding import SparseEmbedding
from medkg.embeddings.training.batch_size import make_sampler, query_weights
from medkg.embeddings.training.objective import batch_loss, regularization_weight
from medkg.embeddings.training.optimizer import Optimizer
from medkg.embeddings.training.warm_start import WarmStart
from medkg.progress import Progress

_CPU = torch.device("cpu")
_EPOCHS, _MIN_STEPS, _MAX_STEPS = 20, 150, 1500
_LR_SCALE = 0.3  # lower than a full training's, as the vectors start near their final values
_REPLAY_SHARE = 0.2  # queries drawn from the whole graph, for each one on a changed entity


@torch.no_grad()
def update(
    start: WarmStart,
    triples: Ints,
    linked_count: int,
    changed: Mask,
    has_features: Mask,
    features: Mapping[str, Features],
    seed: int,
    progress: Progress,
) -> tuple[Embedder, Tensor]:
    """Return the updated model and all vectors, of which only the `changed` entities' differ.

    Only those entities need `features`. It runs on the CPU, as starting a GPU would take longer.
    """
    old, index = start.embedder, AnswerIndex(triples, linked_count, len(start.relations))
    has_features = np.where(changed, entities_with_features(features, len(changed)), has_features)
    with seeded(seed):
        embedder = Embedder.untrained(
            old.recipe,
            triples,
            index.relation_count,
            has_features[:linked_count],
            old.representation.widths,
        )
    embedder.warm_start(old, start.entities, start.relations)
    representation = embedder.representation
    representation.set_triples(index)
    vectors, rows = start.vectors[start.entities], np.flatnonzero(changed)
    vectors[rows] = representation.vectors(len(changed), features)[rows]

    # An inductive entity's vector is computed from its facts, so it needs no training.
    if (trainable := changed[:linked_count] & ~representation.is_inductive).any():
        is_new = (start.entities < 0) | (start.entities >= old.representation.entity_count)
        is_new = trainable & is_new[:linked_count]
        _initialize_from_neighbours(embedder.model, vectors, index, is_new, has_features)
        _fine_tune(embedder, vectors[:linked_count], index, trainable, seed, progress)
        assert isinstance(representation.structure, SparseEmbedding)
        ids = torch.from_numpy(np.flatnonzero(trainable))
        structure = representation.structure_for(ids, vectors[ids], features)
        representation.structure.weight[ids] = structure
        vectors[ids] = representation.vectors_of(ids, features)
    return embedder, vectors


def _initialize_from_neighbours(
    model: Model, vectors: Tensor, index: AnswerIndex, is_new: Mask, has_features: Mask
) -> None:
    """Start each new entity at the mean of its neighbours' predictions and its content's vector."""
    from medkg.embeddings.data.dgl_backend import dgl

    queries = np.repeat(np.arange(len(index.keys)), np.diff(index.starts))
    from_old_to_new = is_new[index.answers] & ~is_new[index.entities[queries]]
    if not from_old_to_new.any():
        return
    used_queries, sources = np.unique(queries[from_old_to_new], return_inverse=True)
    targets, destinations = np.unique(index.answers[from_old_to_new], return_inverse=True)
    messages = vectors[index.entities[used_queries]]
    # In these models, a query is a point in the entities' own space.
    if model.sign < 0 and not model.relation_specific_keys:
        relations = model.relation_rows(torch.from_numpy(index.relations[used_queries])[None])
        messages = model.query(messages[None], relations)[0]
    block = dgl.create_block((torch.from_numpy(sources), torch.from_numpy(destinations)))
    weights = torch.from_numpy(np.where(has_features[targets], 0.5, 1).astype(np.float32))
    vectors[targets] = vectors[targets].lerp(dgl.ops.copy_u_mean(block, messages), weights[:, None])


class _FusedTable(Representation):
    """An embedder's fused vectors as a plain lookup table, scored in the same groups of columns."""

    def __init__(self, embedder: Embedder, vectors: Tensor) -> None:
        model = embedder.model
        super().__init__(model, Dimensions(len(vectors), {}), {"structure.weight": vectors})
        self._scored_columns = embedder.representation.scored_columns(model.logit_scale)

    def scored_columns(self, logit_scale: float) -> list[tuple[slice, float]]:
        return self._scored_columns


def _fine_tune(
    embedder: Embedder,
    vectors: Tensor,
    index: AnswerIndex,
    trainable: Mask,
    seed: int,
    progress: Progress,
) -> None:
    """Train the `trainable` rows of `vectors` in place, with every other weight frozen."""
    model, table = deepcopy(embedder.model).requires_grad_(False), _FusedTable(embedder, vectors)
    model.relations.trainable_rows = torch.zeros(len(model.relations.weight), dtype=torch.bool)
    table.structure.trainable_rows = torch.from_numpy(trainable)
    plain = Embedder(
        replace(embedder.recipe, optimizer="adagrad", learning_rate=None), model, table
    )

    # Queries are drawn by how much they concern a trainable entity, as the subject or an answer.
    counts = np.diff(index.starts)
    answers = np.add.reduceat(trainable[index.answers], index.starts[:-1], dtype=np.int64)
    weights = np.where(trainable[index.entities], 1, answers / counts) * query_weights(plain, index)
    weights = weights + _REPLAY_SHARE * weights.sum() * counts / counts.sum() + 1e-9
    sampler = make_sampler(plain, index, weights, (seed,), _CPU)
    steps = min(max(math.ceil(_EPOCHS * sampler.steps_per_pass), _MIN_STEPS), _MAX_STEPS)
    optimizer, regularization = Optimizer(plain), regularization_weight(embedder, index)
    with torch.enable_grad():
        for step in range(steps):
            progress("Training what changed", step, steps)
            batch = sampler.batch(step, _CPU)
            batch_loss(plain, {}, batch, regularization, contrastive=False).backward()
            optimizer.step(_LR_SCALE * (1 - step / steps))
