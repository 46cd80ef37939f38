"""Implements the quality gate, which compares a new run with the served one on held-out facts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from medkg.embeddings.data.triples import AnswerIndex, Ints, both_directions, inverse_index
from medkg.embeddings.evaluation.ranking import rank_tails
from medkg.embeddings.models import Model
from medkg.spaces.refresh.diff import GraphDiff
from medkg.spaces.snapshot import GraphSnapshot
from medkg.spaces.training import TrainingResult

# A run is worse if its MRR drops by both this much and this many standard errors.
_MIN_MRR_DROP, _STANDARD_ERRORS = 0.01, 3.0
_MIN_GATE_FACTS = 5


@dataclass(frozen=True)
class GateResult:
    """Both runs' MRR on the held-out facts that they share, or None if those are too few."""

    fact_count: int = 0
    old_mrr: float | None = None
    new_mrr: float | None = None
    is_worse: bool = False


def compare_runs(diff: GraphDiff, snapshot: GraphSnapshot, result: TrainingResult) -> GateResult:
    """Rank the same held-out facts with both runs, among the entities that both trained on."""
    start, linked = diff.start, snapshot.linked_count
    rows = start.entities[:linked]
    common = np.flatnonzero((rows >= 0) & (rows < start.embedder.representation.entity_count))
    positions = inverse_index(common, linked)

    def among_common(facts: Ints) -> Ints:
        facts = np.stack([positions[facts[:, 0]], facts[:, 1], positions[facts[:, 2]]], 1)
        return facts[(facts >= 0).all(1) & (start.relations[facts[:, 1]] >= 0)]

    shared = among_common(result.gate[np.isin(diff.keys(result.gate), diff.gate_keys)])
    if len(shared) < _MIN_GATE_FACTS:
        return GateResult(len(shared))
    known = among_common(snapshot.subgraph.triples)

    def reciprocal_ranks(model: Model, vectors: Tensor, relations: Ints) -> np.ndarray:
        asked, facts = (np.stack([h, relations[r], t], 1) for h, r, t in (shared.T, known.T))
        index = AnswerIndex(facts, len(common), model.relation_count)
        queries = both_directions(asked, model.relation_count)
        ranks = rank_tails(model, vectors, len(common), queries, index)
        return np.asarray((1 / ranks).reshape(2, -1).mean(0))

    old_ranks = reciprocal_ranks(start.embedder.model, start.vectors[rows[common]], start.relations)
    new_ranks = reciprocal_ranks(
        result.embedder.model, result.vectors[common], np.arange(len(start.relations))
    )
    loss = old_ranks - new_ranks
    noise = _STANDARD_ERRORS * loss.std(ddof=1) / np.sqrt(len(loss))
    is_worse = bool(loss.mean() > max(_MIN_MRR_DROP, noise))
    return GateResult(len(shared), float(old_ranks.mean()), float(new_ranks.mean()), is_worse)


def drift(diff: GraphDiff, vectors: Tensor) -> float | None:
    """Return the mean cosine distance between each remaining entity's old and new vector."""
    rows = diff.start.entities
    old, new = diff.start.vectors[rows[rows >= 0]], vectors[np.flatnonzero(rows >= 0)]
    both = old.any(1) & new.any(1)
    distances = 1 - torch.cosine_similarity(old[both], new[both])
    return round(float(distances.mean().clamp_min(0)), 6) if both.any() else None
