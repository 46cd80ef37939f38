"""Computes pairwise L1 distances in fused kernels, with Numba on a CPU and Triton on a GPU."""

from typing import Any

import torch
from torch import Tensor


def summed_distances(
    queries: Tensor, keys: Tensor, parts: int = 1, signs: Tensor | None = None
) -> Tensor:
    """Return Σ_j signs[j] · |q_j - k_j| for every pair, as [G, B, C].

    The queries are [G, B, d] and the keys [G, C, d]. With `parts=2`, q_j is the complex number q[j]
    + i·q[j + d/2].
    """
    if signs is None:
        signs = queries.new_ones(queries.shape[-1] // parts)
    result: Tensor = _Summed.apply(queries, keys, signs)
    return result


def backend_for(tensor: Tensor) -> Any:
    """Return the module whose `forward` and `backward` suit the tensor's device."""
    if tensor.is_cuda:
        from medkg.embeddings.kernels import gpu

        return gpu
    from medkg.embeddings.kernels import cpu

    return cpu


class _Summed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, signs: Tensor) -> Tensor:
        arguments = [tensor.detach().contiguous() for tensor in (queries, keys, signs)]
        ctx.save_for_backward(*arguments)
        result: Tensor = backend_for(queries).forward(*arguments)
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        queries, keys, signs = ctx.saved_tensors
        for_queries, for_keys = backend_for(keys).backward(
            queries, keys, signs, gradients[0].contiguous()
        )
        return for_queries, for_keys, None
