"""Carrying a trained model over to a changed graph, and moving only what the change touched."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from medkg.embeddings import joint
from medkg.embeddings.answers import AnswerIndex, Ints, Mask
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusion import Features, has_content
from medkg.embeddings.objective import batch_loss
from medkg.embeddings.optimizer import Optimizer
from medkg.embeddings.sampling import Sampler
from medkg.embeddings.sparse import Table
from medkg.progress import Progress

_QUERIES, _NEGATIVES = 256, 768
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 20, 150, 3000
_RATE = 0.3  # of a full run's, as the vectors start near their places
_REPLAY = 0.2  # of the queries, drawn from the whole graph


@dataclass(frozen=True)
class Earlier:
    """A trained model, and each present entity's and relation's row in it, or -1."""

    embedder: Embedder
    vectors: Tensor
    entities: Ints
    relations: Ints

    def carry_into(self, new: Embedder) -> None:
        """Copy all that both have, but for NodePiece's tokens, whose anchors have moved."""
        old, state = self.embedder, new.state_dict()
        for name, tensor in old.state_dict().items():
            if name in state and not name.startswith(_BY_ROW):
                state[name].copy_(tensor)
        inverse = np.where(self.relations < 0, -1, self.relations + old.model.relation_count)
        both = self.relations if new.model.tied else np.concatenate([self.relations, inverse])
        _copy_rows(old.model.relations, new.model.relations, both)
        if isinstance(old.structure, Table) and isinstance(new.structure, Table):
            rows = self.entities[: new.entity_count]
            _copy_rows(old.structure, new.structure, np.where(rows < old.entity_count, rows, -1))
        if old.joint and new.joint:
            relations, tails = new.joint.traits.cpu().numpy().T
            wanted = pd.MultiIndex.from_arrays([self.relations[relations], self.entities[tails]])
            known = pd.MultiIndex.from_arrays(list(old.joint.traits.numpy().T))
            new.joint.table.weight.zero_()
            _copy_rows(old.joint.table, new.joint.table, known.get_indexer(wanted))


_BY_ROW = ("structure.", "model.relations.", "joint.table.", "joint.traits")


def _copy_rows(old: Table, new: Table, rows: Ints) -> None:
    found = np.flatnonzero(rows >= 0)
    new.weight[found] = old.weight[rows[found]].to(new.weight.device)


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
    records = joint.find_records(triples, carrying[:linked]) & bool(old.joint)
    traits = joint.common_traits(triples, records) if old.joint else None
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        embedder = Embedder(old.recipe, linked, index.relation_count, old.widths, traits)
    earlier.carry_into(embedder)
    if embedder.joint:
        embedder.joint.spell(index, records)
    vectors = earlier.vectors[earlier.entities]
    rows = np.flatnonzero(moved)
    vectors[rows] = embedder.vectors(len(moved), features)[rows]
    # A record's vector is computed from its facts, so it is in place already.
    if (learning := moved[:linked] & ~records).any():
        before = vectors[:linked].clone()
        untrained = (earlier.entities < 0) | (earlier.entities >= old.entity_count)
        _start_from_neighbours(embedder, vectors, index, learning & untrained[:linked], carrying)
        _train(embedder, vectors[:linked], index, learning, seed, progress)
        _learn_change(embedder, vectors[:linked], before, learning, features)
    return embedder, vectors


def _learn_change(
    embedder: Embedder,
    vectors: Tensor,
    before: Tensor,
    learning: Mask,
    features: Mapping[str, Features],
) -> None:
    """Set the entities' own rows so that the model gives their trained `vectors`."""
    assert isinstance(embedder.structure, Table)
    ids, own = torch.from_numpy(np.flatnonzero(learning)), embedder.structure.weight
    if embedder.split:  # content goes on setting its half
        own[ids] = vectors[ids]
        vectors[ids] = embedder.vectors_of(ids, features)
        return
    change = vectors[ids] - before[ids]
    if embedder.recipe.fusion == "pooled" and features:
        change *= 1 + sum(found.rows[ids, None] >= 0 for found in features.values())
    own[ids] += change


@torch.no_grad()
def _start_from_neighbours(
    embedder: Embedder, vectors: Tensor, index: AnswerIndex, new: Mask, carrying: Mask
) -> None:
    """The mean of where its neighbours' facts put it, and of where its content does."""
    from medkg.embeddings.dgl_backend import dgl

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


def _train(
    embedder: Embedder,
    vectors: Tensor,
    index: AnswerIndex,
    learning: Mask,
    seed: int,
    progress: Progress,
) -> None:
    """Train the `learning` rows of `vectors` in place, with all else frozen."""
    recipe = replace(embedder.recipe, optimizer="adagrad", learning_rate=None)
    plain = Embedder(recipe, 0, index.relation_count, {})
    plain.model.load_state_dict(embedder.model.state_dict())
    plain.sharpness, plain.regularization = embedder.sharpness, embedder.regularization
    plain.split = embedder.split
    plain.requires_grad_(False)
    plain.model.relations.learning = torch.zeros(
        len(plain.model.relations.weight), dtype=torch.bool
    )
    plain.structure = Table(vectors)
    plain.structure.learning = torch.from_numpy(learning)
    counts = np.diff(index.starts)
    answered = np.add.reduceat(learning[index.answers], index.starts[:-1], dtype=np.int64)
    touched = np.where(learning[index.entities], 1, answered / counts) * counts**0.75
    sampler = Sampler(
        index,
        blocks=1,
        queries=_QUERIES // (4 if plain.model.fused else 1),
        negatives=_NEGATIVES // (4 if plain.model.fused else 1),
        weights=touched + _REPLAY * touched.sum() * counts / counts.sum() + 1e-9,
        by_relation=plain.model.keyed,
        seed=(seed,),
    )
    steps = min(max(math.ceil(_EPOCHS * sampler.steps_per_pass), _FEWEST_STEPS), _MOST_STEPS)
    optimizer = Optimizer(plain)
    with torch.enable_grad():
        for step in range(steps):
            progress("Training what changed", step, steps)
            batch_loss(plain, {}, sampler.batch(step, vectors.device), False).backward()
            optimizer.step(_RATE * (1 - step / steps))
