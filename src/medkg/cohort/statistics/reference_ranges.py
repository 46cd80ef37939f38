"""Converts levels to normal scores against reference ranges, so that platforms share a scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

Matrix = NDArray[np.float64]
MIN_REFERENCE_SAMPLES = 8
NORMAL_LIMIT = 1.96  # 95% of the reference group have an absolute normal score below this
_QUANTILES = 101
_PROBABILITIES = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
# A stored model's ranges come from the means of bins of levels, never from single levels.
_BIN_SIZE, _MIN_BIN_SIZE, _MAX_BINS = 5, 3, 20


@dataclass(frozen=True)
class ReferenceRanges:
    """Reference ranges hold the quantiles of each compound's levels in a reference group."""

    quantiles: Matrix  # [quantiles, compounds]; NaN for a compound with too few levels

    @classmethod
    def from_levels(cls, levels: Matrix) -> "ReferenceRanges":
        """Take the empirical quantiles of `levels`, which is [samples, compounds]."""
        counts = (~np.isnan(levels)).sum(0)
        if not len(levels):
            return cls(np.full((_QUANTILES, len(counts)), np.nan))
        positions = (_PROBABILITIES[:, None] * counts).astype(int)
        quantiles = np.take_along_axis(np.sort(levels, 0), positions, 0)
        return cls(np.where(counts >= MIN_REFERENCE_SAMPLES // 2, quantiles, np.nan))

    @classmethod
    def smoothed(cls, levels: Matrix) -> "ReferenceRanges":
        """Estimate the ranges for a stored model, which must hold no sample's own level."""
        return cls(np.stack([_smooth_quantiles(column) for column in levels.T], 1))

    @classmethod
    def from_limits(cls, low: Matrix, high: Matrix) -> "ReferenceRanges":
        """Build ranges from published limits, taken to hold 95% of a normal distribution."""
        scores = ndtri(_PROBABILITIES)[:, None]
        return cls((low + high) / 2 + scores * (high - low) / (2 * NORMAL_LIMIT))

    def normal_scores(self, levels: Matrix) -> Matrix:
        """Return the normal score of each level's rank in the reference. Ties get the mid-rank."""
        ranks = np.empty_like(levels)
        for column, reference in enumerate(np.ascontiguousarray(self.quantiles.T)):
            ranks[:, column] = reference.searchsorted(levels[:, column], "left")
            ranks[:, column] += reference.searchsorted(levels[:, column], "right")
        scores = ndtri((ranks / 2 + 0.5) / (_QUANTILES + 1))
        return np.where(np.isnan(levels) | np.isnan(self.quantiles[0]), np.nan, scores)


def _smooth_quantiles(levels: Matrix) -> Matrix:
    """Interpolate between the means of bins of sorted levels, on the scale of normal scores."""
    levels = np.sort(levels[~np.isnan(levels)])
    if len(levels) < 2 * _MIN_BIN_SIZE:
        return np.full(_QUANTILES, np.nan)
    # Zeros, or a lowest level that many share, are left-censored and must stay tied.
    finite = levels[np.isfinite(levels)]
    is_floor = len(finite) and (finite[0] == 0 or (finite == finite[0]).sum() >= _BIN_SIZE)
    floor = finite[0] if is_floor else -np.inf
    is_measured = np.isfinite(levels) & (levels > floor)
    positions = (_PROBABILITIES * len(levels)).astype(int)
    measured = levels[is_measured]
    if len(measured) < 2 * _MIN_BIN_SIZE:
        # So few levels could be read back from their means, so they count only as detected.
        return np.asarray(np.where(is_measured[positions], np.inf, levels[positions]))

    is_positive = measured[0] > 0
    values = np.log(measured) if is_positive else measured
    scores = ndtri((np.flatnonzero(is_measured) + 0.5) / len(levels))
    bins = np.array_split(
        np.stack([scores, values], 1), np.clip(len(values) // _BIN_SIZE, 2, _MAX_BINS)
    )
    curve = make_interp_spline(*np.array([members.mean(0) for members in bins]).T, k=1)(
        ndtri(_PROBABILITIES)
    )
    smooth = np.maximum(np.exp(curve) if is_positive else curve, floor)
    return np.asarray(np.where(is_measured[positions], smooth, levels[positions]))


def normal_scores_by_batch(
    levels: Matrix, batches: NDArray[np.int64], reference: NDArray[np.bool_]
) -> Matrix:
    """Score each batch against its `reference` samples, or all its samples if those are few."""
    scores = np.empty_like(levels)
    for batch in np.unique(batches):
        in_batch = batches == batch
        chosen = (
            in_batch & reference
            if (in_batch & reference).sum() >= MIN_REFERENCE_SAMPLES
            else in_batch
        )
        scores[in_batch] = ReferenceRanges.from_levels(levels[chosen]).normal_scores(
            levels[in_batch]
        )
    return scores
