"""Computes filtered ranks against all entities in float32. Ties take their mean rank."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from medkg.embeddings.data.triples import AnswerIndex, Ints
from medkg.embeddings.devices import free_bytes
from medkg.embeddings.models import Model
from medkg.progress import Progress, silent

HITS = (1, 3, 5, 10)
Ranks = NDArray[np.float64]


@torch.no_grad()
def score_all(model: Model, entities: Tensor, relation: int, candidates: Tensor) -> Tensor:
    """Return the [B, C] scores of one relation between each entity and each candidate."""
    rows = model.relation_rows(torch.tensor([[relation]], device=entities.device))
    keys = model.key(candidates[None], rows)
    return model.compare(model.query(entities[None], rows), keys)[0].mul_(model.sign)


@torch.no_grad()
def rank_tails(
    model: Model,
    vectors: Tensor,
    count: int,
    triples: Ints,
    known: AnswerIndex,
    progress: Progress = silent,
) -> Ranks:
    """Return each tail's rank among the first `count` entities, without the other `known` answers.

    A head may lie beyond those entities.
    """
    device, done = vectors.device, 0
    order = np.lexsort((triples[:, 0], triples[:, 1]))
    ranks = np.empty(len(triples))
    # On a CPU, a block of scores that fits its cache is quicker than a larger one.
    budget = min(free_bytes(device) // 64, 1 << 29 if device.type == "cuda" else 1 << 22)
    keys, keys_relation = None, None
    for chunk in _chunks(
        order, triples[order, 1] if model.relation_specific_keys else None, max(budget // count, 16)
    ):
        queries, row_of = np.unique(triples[chunk, :2], axis=0, return_inverse=True)
        heads, relations = torch.from_numpy(queries).to(device).T
        rows = model.relation_rows(
            relations[None, :1] if model.relation_specific_keys else relations[None]
        )
        if keys is None or (model.relation_specific_keys and keys_relation != queries[0, 1]):
            keys, keys_relation = model.key(vectors[None, :count], rows), queries[0, 1]
        compared = model.compare(model.query(vectors[heads][None], rows), keys)[0]
        positions = torch.from_numpy(row_of).to(device)
        tails = torch.from_numpy(triples[chunk, 2]).to(device).unsqueeze(1)
        true_scores = compared[positions.unsqueeze(1), tails]
        known_rows, answers = known.known(queries[:, 0], queries[:, 1])
        hidden = torch.from_numpy((known_rows * count + answers)[answers < count]).to(device)
        worst = -model.sign * torch.inf
        compared.view(-1).index_fill_(0, hidden, worst)
        competitors = compared.index_select(0, positions).scatter_(1, tails, worst)
        # A candidate adds (1 + sign) / 2 to the rank, so one if it is better and a half if it ties.
        balance = competitors.sub_(true_scores).sign_().sum(1).cpu().numpy().astype(np.float64)
        ranks[chunk] = 1 + (count + model.sign * balance) / 2
        done += len(chunk)
        progress("Ranking", done, len(order))
    return ranks


def _chunks(order: Ints, groups: Ints | None, size: int) -> Iterator[Ints]:
    parts = [order] if groups is None else np.split(order, np.flatnonzero(np.diff(groups)) + 1)
    for part in parts:
        for start in range(0, len(part), size):
            yield part[start : start + size]


def summarize(ranks: Ranks) -> dict[str, float]:
    """Return the MRR, the mean rank, Hits@k and the number of queries."""
    return {
        "mrr": float(np.mean(1 / ranks)),
        "mean_rank": float(np.mean(ranks)),
        **{f"hits_at_{k}": float(np.mean(ranks <= k)) for k in HITS},
        "queries": len(ranks),
    }
