"""Computes accuracy, F1 and AUC of held-out scores, with bootstrap intervals over subjects."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medkg.cohort.statistics.reference_ranges import Matrix

_RESAMPLES = 500


def bootstrap_metrics(
    logits: Matrix, cases: NDArray[np.bool_], subjects: NDArray[np.int64]
) -> Matrix:
    """Return accuracy, F1 and AUC for each bootstrap resample, as [3, 1 + resamples].

    `logits` is [repeats, samples], and each metric is a mean over the repeats. The first column
    holds the metrics of the original samples.
    """
    _, subjects = np.unique(subjects, return_inverse=True)
    count = subjects.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), draws])[:, subjects]
    case_weights, control_weights, predicted = (
        weights[:, cases],
        weights[:, ~cases],
        (logits > 0).T.astype(float),
    )
    concordance = sum((1 + np.sign(row[cases, None] - row[~cases])) / 2 for row in logits) / len(
        logits
    )
    true_positives, false_positives = (
        case_weights @ predicted[cases],
        control_weights @ predicted[~cases],
    )
    with np.errstate(invalid="ignore"):  # a resample may lack a group
        accuracy = (
            (true_positives - false_positives).mean(1) + control_weights.sum(1)
        ) / weights.sum(1)
        f1 = (
            2
            * true_positives
            / (true_positives + false_positives + case_weights.sum(1, keepdims=True))
        ).mean(1)
        auc = ((case_weights @ concordance) * control_weights).sum(1) / (
            case_weights.sum(1) * control_weights.sum(1)
        )
    return np.stack([accuracy, f1, auc])


def summarize(cohorts: Sequence[Matrix]) -> dict[str, float]:
    """Average the cohorts' `bootstrap_metrics`, and return each metric with its 95% interval."""
    summary: dict[str, float] = {}
    for name, values in zip(("accuracy", "f1", "auc"), np.mean(cohorts, 0), strict=True):
        low, high = np.nanquantile(values[1:], [0.025, 0.975])
        summary |= {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}
    return summary
