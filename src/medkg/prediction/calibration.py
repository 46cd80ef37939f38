"""Fits the logistic curve that turns a model's scores into probabilities (Platt scaling)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize


class Calibration(NamedTuple):
    """The probability of a score is sigmoid(slope * score + intercept)."""

    slope: float
    intercept: float
    loss: float  # the weighted negative log-likelihood of the fit, with its penalty


def fit_calibration(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    slope_bounds: tuple[float, float],
    intercept_bounds: tuple[float, float] = (0, 0),
    weights: ArrayLike = 1.0,
    penalty: float = 0.0,
) -> Calibration:
    """Fit the curve to held-out scores and their true or false labels.

    A `penalty` shrinks the fit towards slope 1 and intercept 0, which steadies a small sample.
    """
    values, signs = np.asarray(scores, float), 2 * np.asarray(labels, float) - 1

    def loss(line: NDArray[np.float64]) -> float:
        slope, intercept = line
        losses = np.logaddexp(0, -signs * (slope * values + intercept)) * np.asarray(weights)
        return float(losses.sum() + penalty * (2 * (slope - 1) ** 2 + intercept**2))

    best = minimize(loss, [1.0, 0.0], bounds=[slope_bounds, intercept_bounds])
    return Calibration(float(best.x[0]), float(best.x[1]), float(best.fun))
