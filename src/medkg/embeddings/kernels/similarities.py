"""Compares every query with every key, so that [G, B, d] and [G, C, d] give [G, B, C].

No function builds a B x C x d tensor. In training, matrix products run in the device's fast type.
Scores for ranking are float32 throughout.
"""

from typing import Any

import torch
from torch import Tensor

from medkg.embeddings.devices import fast_dtype
from medkg.embeddings.kernels import summed_distances

_MIN_SQUARED_DISTANCE = (
    1e-3  # rounding can leave a close pair at or below zero, where the slope blows up
)


def dot(queries: Tensor, keys: Tensor) -> Tensor:
    dtype = fast_dtype(queries.device) if torch.is_grad_enabled() else torch.float32
    return (queries.to(dtype) @ keys.to(dtype).mT).float()


def distance(queries: Tensor, keys: Tensor, norm: int, parts: int = 1) -> Tensor:
    """Return the L1 or L2 distances. With `parts=2`, the halves are real and imaginary parts."""
    if norm == 1:
        return summed_distances(queries, keys, parts)
    if torch.is_grad_enabled():
        distances: Tensor = _Euclidean.apply(queries, keys)
        return distances
    return _squares(queries @ keys.mT, queries, keys).clamp_min_(0).sqrt_()


def _squares(products: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
    """Overwrite `products` with |q - k|² = |q|² + |k|² - 2 q·k."""
    key_squares = torch.linalg.vector_norm(keys, dim=-1).square_().unsqueeze(-2)
    query_squares = torch.linalg.vector_norm(queries, dim=-1, keepdim=True).square_()
    return torch.add(key_squares, products, alpha=-2, out=products).add_(query_squares)


class _Euclidean(torch.autograd.Function):
    """A hand-written backward pass halves autograd's passes over the B x C matrix."""

    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor) -> Tensor:
        dtype = fast_dtype(queries.device)
        fast_queries, fast_keys = queries.to(dtype), keys.to(dtype)
        squares = _squares((fast_queries @ fast_keys.mT).float(), queries, keys)
        distances = squares.clamp_min_(_MIN_SQUARED_DISTANCE).sqrt_()
        ctx.save_for_backward(queries, keys, fast_queries, fast_keys, distances)
        return distances

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        queries, keys, fast_queries, fast_keys, distances = ctx.saved_tensors
        weights = gradients[0] / distances
        fast_weights = weights.to(fast_keys.dtype)
        return (
            (queries * weights.sum(-1, keepdim=True)).sub_(fast_weights @ fast_keys),
            (keys * weights.sum(-2).unsqueeze(-1)).sub_(fast_weights.mT @ fast_queries),
        )
