"""Defines the ranking losses and KG-MRI's contrastive loss. Each is summed over its rows."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.training.sampling import Batch

MARGIN = 1.0
_MASKED_LOGIT = -1e30  # it is finite, so that a fully masked row gives no NaN


def softmax_loss(compared: Tensor, factor: float, batch: Batch) -> Tensor:
    """Return the cross-entropy of each positive against its query's negatives.

    The logits are `factor * compared`. As in filtered ranking, a query's other answers are not
    negatives.
    """
    loss: Tensor = _Softmax.apply(compared, factor, batch)
    return loss


class _Softmax(torch.autograd.Function):
    """The gradient is the softmax, rescaled, so one pass over the matrix gives both."""

    @staticmethod
    def forward(ctx: Any, compared: Tensor, factor: float, batch: Batch) -> Tensor:
        positions, weights = batch.positives, batch.positive_weights
        logits = torch.add(batch.log_weights.unsqueeze(1), compared, alpha=factor).flatten(0, 1)
        logits.view(-1).index_fill_(0, positions, _MASKED_LOGIT)
        gradient = logits.softmax(1)
        log_totals = logits.amax(1) - gradient.amax(1).log()
        rows = positions // logits.shape[1]
        gaps = log_totals.take(rows) - factor * compared.take(positions)
        pulls = weights * gaps.sigmoid()
        gradient.mul_(torch.zeros_like(log_totals).index_add_(0, rows, pulls).unsqueeze(1))
        gradient.view(-1).index_copy_(0, positions, -pulls)
        ctx.gradient, ctx.factor = gradient.view_as(compared), factor
        return softplus(gaps) @ weights

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.gradient.mul_(gradients[0] * ctx.factor), None, None


def margin_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Return max(0, 1 - the answer's score + a negative's score), averaged over the negatives."""
    negative = scores.new_ones(scores.numel()).index_fill_(0, batch.positives, 0).view_as(scores)
    violations = (MARGIN + scores - scores.gather(-1, batch.answers.unsqueeze(-1))).relu()
    return ((violations * negative).sum(-1) / negative.sum(-1).clamp_min(1)).sum()


def contrastive_loss(views: Tensor, present: Tensor, temperature: float) -> Tensor:
    """Return -log(pos / (pos + neg)), summed over K entities.

    The views are [V, K, d], and `present` is [V, K].

    pos = Σp exp(e[i,p]·e[i,next(p)] / τ), and neg is the same over every other entity's view
    next(p). next(p) is the view after p, in a ring, among those that entity i has.
    """
    count, size, _ = views.shape
    own = torch.arange(count, device=views.device).unsqueeze(1)
    following = own.expand(count, size)
    for shift in range(count - 1, 0, -1):
        following = torch.where(present.roll(-shift, 0), (own + shift) % count, following)
    flat = views.flatten(0, 1)
    logits = (dot(flat, flat) / temperature).view(count, size, count, size)
    logits = logits.gather(2, following.view(count, size, 1, 1).expand(-1, -1, 1, size))[:, :, 0]
    logits = logits.masked_fill(~(present.unsqueeze(2) & present[following]), _MASKED_LOGIT)
    positive = logits.diagonal(dim1=1, dim2=2).logsumexp(0)
    return (logits.logsumexp((0, 2)) - positive).sum()
