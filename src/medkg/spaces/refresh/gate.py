"""The quality gate: a new run against the served one, on facts that neither was trained on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from medkg.embeddings.data.triples import AnswerIndex, Ints, both_directions, renumbering
from medkg.embeddings.evaluation.ranking import rank_tails
from medkg.embeddings.models import Model
from medkg.spaces.refresh.diff import Changes
from medkg.spaces.training import Learned

# A run is worse beyond noise if it loses both this much MRR and this many standard errors.
_LEAST_LOSS, _ERRORS = 0.01, 3.0
_FEWEST_FACTS = 5


@dataclass(frozen=True)
class Verdict:
    facts: int = 0
    before: float | None = None
    after: float | None = None
    worse: bool = False


def judge(changes: Changes, triples: Ints, linked: int, learned: Learned) -> Verdict:
    """Both rank the same facts among the same entities, those that both were trained on."""
    earlier = changes.earlier
    rows = earlier.entities[:linked]
    common = np.flatnonzero((rows >= 0) & (rows < earlier.embedder.entity_count))
    places = renumbering(common, linked)

    def among_common(facts: Ints) -> Ints:
        facts = np.stack([places[facts[:, 0]], facts[:, 1], places[facts[:, 2]]], 1)
        return facts[(facts >= 0).all(1) & (earlier.relations[facts[:, 1]] >= 0)]

    shared = among_common(learned.gate[np.isin(changes.keys(learned.gate), changes.gate)])
    if len(shared) < _FEWEST_FACTS:
        return Verdict(len(shared))
    known = among_common(triples)

    def reciprocal_ranks(model: Model, vectors: Tensor, relations: Ints) -> np.ndarray:
        asked, facts = (np.stack([h, relations[r], t], 1) for h, r, t in (shared.T, known.T))
        index = AnswerIndex(facts, len(common), model.relation_count)
        queries = both_directions(asked, model.relation_count)
        ranks = rank_tails(model, vectors, len(common), queries, index)
        return np.asarray((1 / ranks).reshape(2, -1).mean(0))

    before = reciprocal_ranks(
        earlier.embedder.model, earlier.vectors[rows[common]], earlier.relations
    )
    after = reciprocal_ranks(
        learned.embedder.model, learned.vectors[common], np.arange(len(earlier.relations))
    )
    loss = before - after
    noise = _ERRORS * loss.std(ddof=1) / np.sqrt(len(loss))
    worse = bool(loss.mean() > max(_LEAST_LOSS, noise))
    return Verdict(len(shared), float(before.mean()), float(after.mean()), worse)


def drift(changes: Changes, vectors: Tensor) -> float | None:
    """The mean of 1 - cosine between each remaining entity's old vector and its new one."""
    rows = changes.earlier.entities
    before, after = changes.earlier.vectors[rows[rows >= 0]], vectors[np.flatnonzero(rows >= 0)]
    both = before.any(1) & after.any(1)
    distances = 1 - torch.cosine_similarity(before[both], after[both])
    return round(float(distances.mean().clamp_min(0)), 6) if both.any() else None
