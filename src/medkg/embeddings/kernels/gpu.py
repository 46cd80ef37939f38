"""Computes summed distances with Triton. Each program owns a tile, so none needs atomics."""

import torch
import triton
import triton.language as tl
from torch import Tensor

_TILE = 16


@triton.jit
def _difference(left, right, rows, columns, js, B, C, W, PARTS: tl.constexpr, part: tl.constexpr):
    """Return one part of left[rows, js] - right[columns, js], as [rows, columns, js]."""
    offsets, inside = part * W + js[None, :], js[None, :] < W
    a = tl.load(left + rows[:, None] * W * PARTS + offsets, inside & (rows[:, None] < B), 0.0)
    b = tl.load(
        right + columns[:, None] * W * PARTS + offsets, inside & (columns[:, None] < C), 0.0
    )
    return a[:, None, :] - b[None, :, :]


@triton.jit
def _forward(queries, keys, signs, out, B, C, W, PARTS: tl.constexpr, TILE: tl.constexpr):
    block = tl.program_id(2).to(tl.int64)
    columns = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    rows = tl.program_id(1).to(tl.int64) * TILE + tl.arange(0, TILE)
    queries += block * B * W * PARTS
    keys += block * C * W * PARTS
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, W, TILE):
        js = start + tl.arange(0, TILE)
        x = _difference(queries, keys, rows, columns, js, B, C, W, PARTS, 0)
        if PARTS == 2:
            y = _difference(queries, keys, rows, columns, js, B, C, W, PARTS, 1)
            size = tl.sqrt(x * x + y * y)
        else:
            size = tl.abs(x)
        total += tl.sum(size * tl.load(signs + js, js < W, 0.0)[None, None, :], 2)
    inside = (rows[:, None] < B) & (columns[None, :] < C)
    tl.store(out + (block * B + rows[:, None]) * C + columns[None, :], total, inside)


@triton.jit
def _backward(left, right, signs, gradient, out, B, C, W, PARTS: tl.constexpr, TILE: tl.constexpr):
    """Compute the gradient for `left`. Swapping the sides gives the gradient for `right`."""
    block = tl.program_id(2).to(tl.int64)
    rows = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    js = tl.program_id(1) * TILE + tl.arange(0, TILE)
    left += block * B * W * PARTS
    right += block * C * W * PARTS
    real = tl.zeros((TILE, TILE), tl.float32)
    imaginary = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, C, TILE):
        columns = start + tl.arange(0, TILE)
        inside = (rows[:, None] < B) & (columns[None, :] < C)
        weights = tl.load(
            gradient + (block * B + rows[:, None]) * C + columns[None, :], inside, 0.0
        )
        x = _difference(left, right, rows, columns, js, B, C, W, PARTS, 0)
        squares = x * x
        if PARTS == 2:
            y = _difference(left, right, rows, columns, js, B, C, W, PARTS, 1)
            squares += y * y
        slopes = weights[:, :, None] / tl.sqrt(squares + 1e-18)
        real += tl.sum(slopes * x, 1)
        if PARTS == 2:
            imaginary += tl.sum(slopes * y, 1)
    sign = tl.load(signs + js, js < W, 0.0)[None, :]
    positions = out + (block * B + rows[:, None]) * W * PARTS + js[None, :]
    written = (rows[:, None] < B) & (js[None, :] < W)
    tl.store(positions, real * sign, written)
    if PARTS == 2:
        tl.store(positions + W, imaginary * sign, written)


def forward(queries: Tensor, keys: Tensor, signs: Tensor) -> Tensor:
    (blocks, rows, dimension), columns, width = queries.shape, keys.shape[1], len(signs)
    out = queries.new_empty(blocks, rows, columns)
    grid = (triton.cdiv(columns, _TILE), triton.cdiv(rows, _TILE), blocks)
    with torch.cuda.device_of(queries):
        _forward[grid](queries, keys, signs, out, rows, columns, width, dimension // width, _TILE)
    return out


def backward(
    queries: Tensor, keys: Tensor, signs: Tensor, gradient: Tensor
) -> tuple[Tensor, Tensor]:
    def side(left: Tensor, right: Tensor, weights: Tensor) -> Tensor:
        (blocks, rows, dimension), width, out = left.shape, len(signs), torch.empty_like(left)
        grid = (triton.cdiv(rows, _TILE), triton.cdiv(width, _TILE), blocks)
        sizes = (rows, right.shape[1], width, dimension // width, _TILE)
        with torch.cuda.device_of(left):
            _backward[grid](left, right, signs, weights, out, *sizes)
        return out

    return side(queries, keys, gradient), side(keys, queries, gradient.mT.contiguous())
