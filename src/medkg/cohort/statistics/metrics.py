"""Accuracy, F1 and AUC of held-out scores, with intervals from resampling subjects."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medkg.cohort.statistics.reference_ranges import Matrix

_RESAMPLES = 500


def resampled(logits: Matrix, cases: NDArray[np.bool_], subjects: NDArray[np.int64]) -> Matrix:
    """[3, 1 + resamples]: each metric, as a mean over the repeats in `logits`, [repeats, samples].

    The first column is of the samples as they are.
    """
    _, subjects = np.unique(subjects, return_inverse=True)
    count = subjects.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), draws])[:, subjects]
    sick, well, called = weights[:, cases], weights[:, ~cases], (logits > 0).T.astype(float)
    wins = sum((1 + np.sign(row[cases, None] - row[~cases])) / 2 for row in logits) / len(logits)
    hits, alarms = sick @ called[cases], well @ called[~cases]
    with np.errstate(invalid="ignore"):  # a resample may lack a group
        accuracy = ((hits - alarms).mean(1) + well.sum(1)) / weights.sum(1)
        f1 = (2 * hits / (hits + alarms + sick.sum(1, keepdims=True))).mean(1)
        auc = ((sick @ wins) * well).sum(1) / (sick.sum(1) * well.sum(1))
    return np.stack([accuracy, f1, auc])


def summarize(cohorts: Sequence[Matrix]) -> dict[str, float]:
    """The mean of the cohorts' `resampled` metrics, each with its 95% interval."""
    summary: dict[str, float] = {}
    for name, values in zip(("accuracy", "f1", "auc"), np.mean(cohorts, 0), strict=True):
        low, high = np.nanquantile(values[1:], [0.025, 0.975])
        summary |= {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}
    return summary
