"""Chooses the reference ranges that a new batch is scored against."""

from pathlib import Path

import numpy as np
import pandas as pd

from medkg.cohort.formats.columns import find_column
from medkg.cohort.formats.layouts import read_frame
from medkg.cohort.formats.levels import parse_levels
from medkg.cohort.statistics.reference_ranges import MIN_REFERENCE_SAMPLES, Matrix, ReferenceRanges
from medkg.errors import InputError
from medkg.naming.compounds import CompoundMatcher

# A batch is on another scale than the model if too many of its compounds have an outlying median
# score, or if the mean of those medians is too far from zero.
_MAX_OUTLIER_FRACTION, _OUTLIER_SCORE, _MAX_MEAN_SHIFT = 0.3, 1.5, 0.7


def normalize_batches(
    levels: Matrix,
    samples: pd.DataFrame,
    model_quantiles: dict[str, Matrix],
    control_scores: Matrix,
    reference: str,
    limits: Matrix | None,
) -> tuple[Matrix, dict[str, str]]:
    """Return the normal scores of `levels`, and a description of the ranges used for each batch.

    The model's compounds are the first columns of `levels`. `model_quantiles` holds the ranges of
    each training batch, and `limits` holds any low and high limits that the user gave.
    """
    padding = (0, levels.shape[1] - len(control_scores))
    model_ranges = {
        f"the model's, from {batch}": ReferenceRanges(
            np.pad(quantiles, ((0, 0), padding), constant_values=np.nan)
        )
        for batch, quantiles in model_quantiles.items()
    }
    against_controls = limits is not None or samples["case"].notna().any()
    scores, sources = np.empty_like(levels), {}
    for batch, rows in samples.groupby("batch", sort=False).indices.items():
        if limits is not None:
            source, ranges = "the given ranges", ReferenceRanges.from_limits(*limits)
        elif against_controls:
            controls = samples["case"].iloc[rows].eq(False).to_numpy()
            source, ranges = (
                "its controls",
                _batch_ranges(levels[rows][controls], batch, "controls"),
            )
        else:
            source, ranges = _choose_ranges(levels[rows], model_ranges, reference, batch)
        scores[rows], sources[str(batch)] = ranges.normal_scores(levels[rows]), source
    # Healthy ranges centre the controls on zero, so shift them to where the model has them.
    return scores + against_controls * np.pad(control_scores, padding), sources


def read_ranges(path: Path, matcher: CompoundMatcher) -> dict[str, Matrix]:
    """Read a table of compound, `low` and `high`, and return the limits by compound key."""
    frame = read_frame(path, min_header_cells=3)
    limit_columns = [find_column(list(frame.columns), name) for name in ("low", "high")]
    if None in limit_columns:
        raise InputError(f"{path}: needs a column of compounds, and then `low` and `high`")
    limits = parse_levels(frame[limit_columns], lambda row, _: f"{path}, line {frame.index[row]}")
    if (wrong := ~(np.isfinite(limits).all(1) & (limits[:, 0] < limits[:, 1]))).any():
        raise InputError(f"{path}, line {frame.index[wrong][0]}: low must be a number below high")
    keys = (matcher.match(name).key for name in frame.iloc[:, 0])
    if ranges := {key: pair for key, pair in zip(keys, limits, strict=True) if key}:
        return ranges
    raise InputError(f"{path}: its first column names no compound of the graph")


def _batch_ranges(levels: Matrix, batch: object, what: str) -> ReferenceRanges:
    if len(levels) < MIN_REFERENCE_SAMPLES:
        raise InputError(
            f"{batch}: it needs ranges of its own, which take {MIN_REFERENCE_SAMPLES} {what}, "
            f"and has {len(levels)}: give --ranges, or --reference model if it is on the "
            "model's scale"
        )
    return ReferenceRanges.from_levels(levels)


def _choose_ranges(
    levels: Matrix, model_ranges: dict[str, ReferenceRanges], reference: str, batch: object
) -> tuple[str, ReferenceRanges]:
    """Return the model's ranges that fit the batch best, or the batch's own if none fits."""

    def scale_mismatch(title: str) -> float:
        medians = pd.DataFrame(model_ranges[title].normal_scores(levels)).median().dropna()
        if medians.empty:
            return np.inf
        # A single sample is often far out by chance.
        slack = 1 + 1 / len(levels)
        return float(
            max(
                (medians.abs() > _OUTLIER_SCORE).mean() / _MAX_OUTLIER_FRACTION,
                abs(medians.mean()) / _MAX_MEAN_SHIFT,
            )
            / slack
        )

    best = min(model_ranges, key=scale_mismatch)
    if reference == "model" or (reference == "auto" and scale_mismatch(best) < 1):
        return best, model_ranges[best]
    return "its own samples", _batch_ranges(levels, batch, "samples")
