"""Reference ranges, which put any platform's levels on one scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

Matrix = NDArray[np.float64]
FEWEST_SAMPLES = 8
NORMAL = 1.96  # scores within it are in the range that holds 95% of the reference
_QUANTILES = 101
_SHARES = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
_POOLED, _FEWEST_POOLED, _MOST_POOLS = 5, 3, 20  # levels in a mean that a model stores


@dataclass(frozen=True)
class Ranges:
    """Each compound's quantiles in a reference group, [quantiles, compounds]; NaN if too few."""

    quantiles: Matrix

    @classmethod
    def of(cls, levels: Matrix) -> "Ranges":
        counts = (~np.isnan(levels)).sum(0)
        if not len(levels):
            return cls(np.full((_QUANTILES, len(counts)), np.nan))
        places = (_SHARES[:, None] * counts).astype(int)
        quantiles = np.take_along_axis(np.sort(levels, 0), places, 0)
        return cls(np.where(counts >= FEWEST_SAMPLES // 2, quantiles, np.nan))

    @classmethod
    def smoothed(cls, levels: Matrix) -> "Ranges":
        """Estimate the ranges for a stored model, which must hold no sample's own level."""
        return cls(np.stack([_smooth_quantiles(column) for column in levels.T], 1))

    @classmethod
    def between(cls, low: Matrix, high: Matrix) -> "Ranges":
        """From published limits, taken to hold 95% of a normal distribution."""
        scores = ndtri(_SHARES)[:, None]
        return cls((low + high) / 2 + scores * (high - low) / (2 * NORMAL))

    def scores(self, levels: Matrix) -> Matrix:
        """Normal scores of each level's rank in the reference, with ties at their mean."""
        ranks = np.empty_like(levels)
        for column, reference in enumerate(np.ascontiguousarray(self.quantiles.T)):
            ranks[:, column] = reference.searchsorted(levels[:, column], "left")
            ranks[:, column] += reference.searchsorted(levels[:, column], "right")
        scores = ndtri((ranks / 2 + 0.5) / (_QUANTILES + 1))
        return np.where(np.isnan(levels) | np.isnan(self.quantiles[0]), np.nan, scores)


def _smooth_quantiles(levels: Matrix) -> Matrix:
    """Interpolate between the means of runs of sorted levels, on the scale of normal scores."""
    levels = np.sort(levels[~np.isnan(levels)])
    if len(levels) < 2 * _FEWEST_POOLED:
        return np.full(_QUANTILES, np.nan)
    # Zeros, or a lowest level that many share, stand for "not detected" and must stay tied.
    finite = levels[np.isfinite(levels)]
    is_floor = len(finite) and (finite[0] == 0 or (finite == finite[0]).sum() >= _POOLED)
    floor = finite[0] if is_floor else -np.inf
    is_measured = np.isfinite(levels) & (levels > floor)
    places = (_SHARES * len(levels)).astype(int)
    measured = levels[is_measured]
    if len(measured) < 2 * _FEWEST_POOLED:  # too few to hide in, so they only count as detected
        return np.asarray(np.where(is_measured[places], np.inf, levels[places]))

    is_positive = measured[0] > 0
    values = np.log(measured) if is_positive else measured
    scores = ndtri((np.flatnonzero(is_measured) + 0.5) / len(levels))
    pools = np.array_split(
        np.stack([scores, values], 1), np.clip(len(values) // _POOLED, 2, _MOST_POOLS)
    )
    curve = make_interp_spline(*np.array([pool.mean(0) for pool in pools]).T, k=1)(ndtri(_SHARES))
    smooth = np.maximum(np.exp(curve) if is_positive else curve, floor)
    return np.asarray(np.where(is_measured[places], smooth, levels[places]))


def batch_scores(
    levels: Matrix, batches: NDArray[np.int64], reference: NDArray[np.bool_]
) -> Matrix:
    """Each batch against its own `reference` samples. With too few, against all that it has."""
    scores = np.empty_like(levels)
    for batch in np.unique(batches):
        own = batches == batch
        chosen = own & reference if (own & reference).sum() >= FEWEST_SAMPLES else own
        scores[own] = Ranges.of(levels[chosen]).scores(levels[own])
    return scores
