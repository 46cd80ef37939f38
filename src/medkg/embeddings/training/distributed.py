"""Lets the processes of `torchrun` train replicas of a model, exchanging only the touched rows."""

import os
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn.functional import pad


def world_size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def join() -> None:
    """Join the processes that `torchrun` started."""
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    # The others wait while the first pulls, encodes and publishes.
    dist.init_process_group(backend, timeout=timedelta(days=2))


def leave() -> None:
    dist.destroy_process_group()


def broadcast(value: Any) -> Any:
    """Return the first process's `value` in every process."""
    if world_size() == 1:
        return value
    holder = [value]
    dist.broadcast_object_list(holder, device=torch.device("cpu"))
    return holder[0]


def all_reduce_sum(tensor: Tensor) -> Tensor:
    if world_size() > 1:
        dist.all_reduce(tensor)
    return tensor


def all_reduce_rows(ids: Tensor, gradients: Tensor) -> tuple[Tensor, Tensor]:
    """Return the distinct rows that any process touched, and the sums of their gradients."""
    if world_size() == 1:
        return ids, gradients
    longest = torch.tensor(len(ids), device=ids.device)
    dist.all_reduce(longest, dist.ReduceOp.MAX)
    missing = int(longest) - len(ids)
    # Padding repeats a row with no gradient, which adds nothing.
    all_ids = _gathered(torch.cat([ids, ids[:1].expand(missing)]))
    all_gradients = _gathered(pad(gradients, (0, 0, 0, missing)))
    distinct, positions = all_ids.unique(return_inverse=True)
    total = gradients.new_zeros(len(distinct), gradients.shape[1])
    return distinct, total.index_add_(0, positions, all_gradients)


def _gathered(tensor: Tensor) -> Tensor:
    parts = [torch.empty_like(tensor) for _ in range(world_size())]
    dist.all_gather(parts, tensor)
    return torch.cat(parts)
