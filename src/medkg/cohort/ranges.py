"""Reference ranges, which put any platform's levels on one scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Matrix = NDArray[np.float64]
FEWEST_SAMPLES = 8
NORMAL = 1.96  # scores within it are in the range that holds 95% of the reference
_QUANTILES = 101


@dataclass(frozen=True)
class Ranges:
    """Each compound's quantiles in a reference group, [quantiles, compounds]; NaN if too few."""

    quantiles: Matrix

    @classmethod
    def of(cls, levels: Matrix) -> "Ranges":
        counts = (~np.isnan(levels)).sum(0)
        if not len(levels):
            return cls(np.full((_QUANTILES, len(counts)), np.nan))
        places = ((np.arange(_QUANTILES) + 0.5)[:, None] / _QUANTILES * counts).astype(int)
        quantiles = np.take_along_axis(np.sort(levels, 0), places, 0)
        return cls(np.where(counts >= FEWEST_SAMPLES // 2, quantiles, np.nan))

    @classmethod
    def between(cls, low: Matrix, high: Matrix) -> "Ranges":
        """From published limits, taken to hold 95% of a normal distribution."""
        scores = ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)[:, None]
        return cls((low + high) / 2 + scores * (high - low) / (2 * NORMAL))

    def scores(self, levels: Matrix) -> Matrix:
        """Normal scores of each level's rank in the reference, with ties at their mean."""
        ranks = np.empty_like(levels)
        for column, reference in enumerate(np.ascontiguousarray(self.quantiles.T)):
            ranks[:, column] = reference.searchsorted(levels[:, column], "left")
            ranks[:, column] += reference.searchsorted(levels[:, column], "right")
        scores = ndtri((ranks / 2 + 0.5) / (_QUANTILES + 1))
        return np.where(np.isnan(levels) | np.isnan(self.quantiles[0]), np.nan, scores)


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
