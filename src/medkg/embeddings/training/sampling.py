"""Samples training batches, as blocks of queries that share their candidate answers.

A block's candidates are one true answer to each query, and uniformly drawn entities. Every known
answer among them is a positive, and the rest are negatives. Both are weighted by the inverse of
their inclusion probability, so the block estimates a softmax over all entities. A few of the
queries' subjects are candidates too, so that a model learns that an entity is seldom its own
answer.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from medkg.embeddings.data.triples import AnswerIndex, Ints

Arrays = tuple[NDArray[Any], ...]
_GOLDEN_RATIO = 0.6180339887498949
_SUBJECT_AS_CANDIDATE_EVERY = 4  # one query in four has its subject as a candidate


@dataclass(frozen=True)
class Batch:
    """A batch has G blocks of B queries and C candidates, with P positives in all."""

    entities: Tensor  # [G, B]
    relations: Tensor  # [G, B], or [G, 1] where each block has one relation
    candidates: Tensor  # [G, C]
    log_weights: Tensor  # [G, C]: how many entities each candidate stands for
    answers: Tensor  # [G, B]: the column of each query's drawn answer
    uniform_draws: Tensor  # [G, B]: a uniform number for each query, for the trainer's own draws
    positives: Tensor  # [P]: places in the flattened [G, B, C] scores
    positive_weights: Tensor  # [P]: sums to one in each row


@numba.njit(cache=True, nogil=True)
def _fill_blocks(
    queries: Ints,
    drawn: Ints,
    others: Ints,
    width: int,
    starts: Ints,
    answers: Ints,
    column_of: NDArray[np.int32],
) -> tuple[Ints, Ints, Ints, Ints]:
    """Choose distinct candidates and find the positives. `column_of` is scratch, all -1."""
    blocks, size = queries.shape
    candidates = np.empty((blocks, width), np.int64)
    answer_columns = np.empty((blocks, size), np.int64)
    capacity = 1
    for query in queries.ravel():
        capacity += min(starts[query + 1] - starts[query], width)
    rows, columns = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    found = 0
    for block in range(blocks):
        filled = 0
        for row in range(size):
            entity = drawn[block, row]
            if column_of[entity] < 0:
                column_of[entity], candidates[block, filled] = filled, entity
                filled += 1
            answer_columns[block, row] = column_of[entity]
        for entity in others[block]:
            if filled < width and column_of[entity] < 0:
                column_of[entity], candidates[block, filled] = filled, entity
                filled += 1
        for row in range(size):
            query = queries[block, row]
            for entity in answers[starts[query] : starts[query + 1]]:
                # The entry is always written, and kept only for a candidate, which avoids a branch
                # that the CPU would mispredict.
                rows[found], columns[found] = block * size + row, column_of[entity]
                found += column_of[entity] >= 0
        column_of[candidates[block]] = -1
    return candidates, answer_columns, rows[:found], columns[:found]


class Sampler:
    """Draws the batch of any step from the seed alone, so that a training can resume.

    Each query is drawn in proportion to its weight. With `by_relation`, the queries of a block
    share one relation. The triples must be distinct. `threads` prefetch the next steps' batches.
    """

    def __init__(
        self,
        index: AnswerIndex,
        *,
        blocks: int,
        queries: int,
        negatives: int,
        weights: NDArray[np.float64],
        by_relation: bool,
        seed: tuple[int, ...],
        threads: int = 0,
    ) -> None:
        self.index, self.blocks, self.seed = index, blocks, seed
        self.by_relation = by_relation
        self.size = min(queries, len(index.answers))
        self.width = min(self.size + negatives, index.entity_count)
        self.counts = np.diff(index.starts)
        self.cumulative = np.cumsum(weights)
        pools = index.relations if by_relation else np.zeros_like(index.relations)
        self.pool_weights = np.bincount(pools, weights)
        self.pool_starts = np.cumsum(self.pool_weights) - self.pool_weights
        # This is the probability that one draw from a pool has a given entity as its answer.
        self.answer_keys, inverse = np.unique(
            np.repeat(pools, self.counts) * index.entity_count + index.answers, return_inverse=True
        )
        shares = weights / self.counts / self.pool_weights[pools]
        self.answer_shares = np.bincount(inverse, np.repeat(shares, self.counts))
        self.offsets = np.random.default_rng(seed).random((blocks, self.size))
        self._threads, self._pool = threads, ThreadPoolExecutor(max(threads, 1))
        self._prefetched: dict[int, Future[Arrays]] = {}
        self._scratch = threading.local()

    @property
    def steps_per_pass(self) -> float:
        return float(self.cumulative[-1]) / (self.blocks * self.size)

    def batch(self, step: int, device: torch.device) -> Batch:
        for later in range(step + 1, step + 1 + self._threads):
            if later not in self._prefetched:
                self._prefetched[later] = self._pool.submit(self._draw, later)
        arrays = (
            self._prefetched.pop(step).result() if step in self._prefetched else self._draw(step)
        )
        return Batch(*(torch.from_numpy(array).to(device) for array in arrays))

    def _draw(self, step: int) -> Arrays:
        """Return the fields of a `Batch`, as arrays."""
        if not hasattr(self._scratch, "column_of"):
            self._scratch.column_of = np.full(self.index.entity_count, -1, np.int32)
        index, random = self.index, np.random.default_rng([*self.seed, step])
        spaced = (np.arange(self.blocks)[:, None] + random.random()) / self.blocks
        pools = np.searchsorted(self.pool_starts, spaced * self.pool_weights.sum(), "right") - 1
        # Stratified sampling along a low-discrepancy sequence covers the queries as epochs do,
        # without a shuffled order to store.
        positions = (np.arange(self.size) + (self.offsets + step * _GOLDEN_RATIO) % 1) / self.size
        queries = np.searchsorted(
            self.cumulative[:-1], self.pool_starts[pools] + positions * self.pool_weights[pools]
        )
        drawn = index.answers[index.starts[queries] + random.integers(self.counts[queries])]
        uniform = np.stack(
            [random.choice(index.entity_count, self.width, replace=False) for _ in pools]
        )
        subjects = index.entities[
            queries[:, step % _SUBJECT_AS_CANDIDATE_EVERY :: _SUBJECT_AS_CANDIDATE_EVERY]
        ]
        others, scratch = np.hstack([subjects, uniform]), self._scratch.column_of
        candidates, answers, rows, columns = _fill_blocks(
            queries, drawn, others, self.width, index.starts, index.answers, scratch
        )
        inclusion = self._inclusion_probability(
            pools, candidates, answers.max(axis=1, keepdims=True) + 1
        )
        undrawn = 1 - 1 / self.counts[queries].ravel()
        weights = 1 / (1 - (1 - inclusion[rows // self.size, columns]) * undrawn[rows])
        weights /= np.bincount(rows, weights)[rows]
        return (
            index.entities[queries],
            pools if self.by_relation else index.relations[queries],
            candidates,
            -np.log(inclusion).astype(np.float32),
            answers,
            random.random(queries.shape, np.float32),
            rows * self.width + columns,
            weights.astype(np.float32),
        )

    def _inclusion_probability(
        self, pools: Ints, candidates: Ints, as_answers: Ints
    ) -> NDArray[np.float64]:
        """Return each candidate's probability of being in its block, by either draw."""
        total = self.index.entity_count
        keys = pools * total + candidates
        found = np.searchsorted(self.answer_keys[:-1], keys)
        share = np.where(self.answer_keys[found] == keys, self.answer_shares[found], 0)
        missed_by_uniform = (total - self.width) / np.maximum(total - as_answers, 1)
        inclusion: NDArray[np.float64] = 1 - (1 - share) ** self.size * missed_by_uniform
        return inclusion
