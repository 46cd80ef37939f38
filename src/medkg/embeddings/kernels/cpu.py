"""Computes summed distances with Numba. Each thread takes a share of the queries."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numba
import numpy as np
import torch
from torch import Tensor

from medkg.embeddings.data.triples import Floats

_TILE = 32  # this many keys fit the first-level cache
_ZERO, _TINY = np.float32(0), np.float32(1e-18)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _forward(queries: Floats, keys: Floats, signs: Floats, out: Floats) -> None:
    width = len(signs)
    for start in range(0, len(keys), _TILE):
        for b in range(len(queries)):
            for c in range(start, min(start + _TILE, len(keys))):
                total = _ZERO
                if width == keys.shape[1]:
                    for j in range(width):
                        total += signs[j] * abs(queries[b, j] - keys[c, j])
                else:
                    for j in range(width):
                        i = np.uint64(j + width)  # unsigned, or wraparound checks stop SIMD
                        x, y = queries[b, j] - keys[c, j], queries[b, i] - keys[c, i]
                        total += signs[j] * np.sqrt(x * x + y * y)
                out[b, c] = total


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _backward(
    queries: Floats, keys: Floats, width: int, gradient: Floats, to_queries: Floats, to_keys: Floats
) -> None:
    for start in range(0, len(keys), _TILE):
        for b in range(len(queries)):
            for c in range(start, min(start + _TILE, len(keys))):
                weight = gradient[b, c]
                if weight == 0:
                    continue
                if width == keys.shape[1]:
                    for j in range(width):
                        x = queries[b, j] - keys[c, j]
                        slope = weight if x > 0 else -weight if x < 0 else _ZERO
                        to_queries[b, j] += slope
                        to_keys[c, j] -= slope
                else:
                    for j in range(width):
                        i = np.uint64(j + width)
                        x, y = queries[b, j] - keys[c, j], queries[b, i] - keys[c, i]
                        slope = weight / np.sqrt(x * x + y * y + _TINY)
                        to_queries[b, j] += slope * x
                        to_queries[b, i] += slope * y
                        to_keys[c, j] -= slope * x
                        to_keys[c, i] -= slope * y


def forward(queries: Tensor, keys: Tensor, signs: Tensor) -> Tensor:
    out = queries.new_empty(*queries.shape[:2], keys.shape[1])
    q, k, o = queries.numpy(), keys.numpy(), out.numpy()
    _share(queries, lambda _, g, rows: _forward(q[g, rows], k[g], signs.numpy(), o[g, rows]))
    return out


def backward(
    queries: Tensor, keys: Tensor, signs: Tensor, gradient: Tensor
) -> tuple[Tensor, Tensor]:
    to_queries = torch.zeros_like(queries)
    to_keys = keys.new_zeros(torch.get_num_threads(), *keys.shape)
    q, k, w, to_q, to_k = (x.numpy() for x in (queries, keys, gradient, to_queries, to_keys))

    def work(thread: int, g: int, rows: slice) -> None:
        _backward(q[g, rows], k[g], len(signs), w[g, rows], to_q[g, rows], to_k[thread, g])

    _share(queries, work)
    signs = signs.repeat(keys.shape[-1] // len(signs))
    return to_queries * signs, to_keys.sum(0) * signs


def _share(queries: Tensor, work: Callable[[int, int, slice], None]) -> None:
    """This uses plain threads, as Numba's own pool would compete with torch's for the cores."""
    threads = torch.get_num_threads()
    size = -(-queries.shape[1] // threads)

    def share(thread: int) -> None:
        for block in range(len(queries)):
            work(thread, block, slice(thread * size, (thread + 1) * size))

    others = _pool(threads).map(share, range(1, threads))
    share(0)
    list(others)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)
