"""The fused kernels against the formula, written out with the tensor that they avoid."""

import torch


def check_kernels(backend, device: str) -> float:
    """The largest error in any score or gradient, on sizes that fit no tile."""
    torch.manual_seed(0)
    errors = []
    for parts in (1, 2):
        queries, keys = (torch.randn(2, n, 20 * parts, device=device) for n in (19, 37))
        signs, weights = (
            torch.randn(20, device=device).sign(),
            torch.randn(2, 19, 37, device=device),
        )
        found = [backend.forward(queries, keys, signs)]
        found += backend.backward(queries, keys, signs, weights)
        differences = queries.requires_grad_()[:, :, None] - keys.requires_grad_()[:, None]
        scores = (differences.unflatten(-1, (parts, 20)).norm(dim=-2) * signs).sum(-1)
        expected = [scores.detach(), *torch.autograd.grad(scores, (queries, keys), weights)]
        errors += [(a - b).abs().max() for a, b in zip(found, expected, strict=True)]
    return float(torch.stack(errors).max())
