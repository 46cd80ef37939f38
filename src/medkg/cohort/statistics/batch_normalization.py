"""Choosing the ranges that a new batch is scored against."""

from pathlib import Path

import numpy as np
import pandas as pd

from medkg.cohort.formats.columns import find_column
from medkg.cohort.formats.layouts import read_frame
from medkg.cohort.formats.levels import parse_levels
from medkg.cohort.statistics.reference_ranges import FEWEST_SAMPLES, Matrix, Ranges
from medkg.errors import InputError
from medkg.naming.compounds import Matcher

# A batch is on another scale if this share of its compounds' median scores lie beyond this.
_OFF_SHARE, _OFF_SCORE = 0.3, 1.5
_OFF_SHIFT = 0.7  # or if its levels as a whole do


def reference_scores(
    levels: Matrix,
    samples: pd.DataFrame,
    fitted: dict[str, Matrix],
    control_scores: Matrix,
    reference: str,
    limits: Matrix | None,
) -> tuple[Matrix, dict[str, str]]:
    """The scores, and whose ranges each batch got. The model's own compounds come first.

    `fitted` has the quantiles of its training batches, and `limits` any given low and high ends.
    """
    new = (0, levels.shape[1] - len(control_scores))
    own = {
        f"the model's, from {batch}": Ranges(
            np.pad(quantiles, ((0, 0), new), constant_values=np.nan)
        )
        for batch, quantiles in fitted.items()
    }
    of_controls = limits is not None or samples["case"].notna().any()
    scores, used = np.empty_like(levels), {}
    for batch, rows in samples.groupby("batch", sort=False).indices.items():
        if limits is not None:
            whose, ranges = "the given ranges", Ranges.between(*limits)
        elif of_controls:
            controls = samples["case"].iloc[rows].eq(False).to_numpy()
            whose, ranges = "its controls", _own(levels[rows][controls], batch, "controls")
        else:
            whose, ranges = _choose(levels[rows], own, reference, batch)
        scores[rows], used[str(batch)] = ranges.scores(levels[rows]), whose
    # On the model's scale the controls are not at zero.
    return scores + of_controls * np.pad(control_scores, new), used


def read_ranges(path: Path, matcher: Matcher) -> dict[str, Matrix]:
    frame = read_frame(path, least=3)
    ends = [find_column(list(frame.columns), name) for name in ("low", "high")]
    if None in ends:
        raise InputError(f"{path}: needs a column of compounds, and then `low` and `high`")
    limits = parse_levels(frame[ends], lambda row, _: f"{path}, line {frame.index[row]}")
    if (wrong := ~(np.isfinite(limits).all(1) & (limits[:, 0] < limits[:, 1]))).any():
        raise InputError(f"{path}, line {frame.index[wrong][0]}: low must be a number below high")
    keys = (matcher.match(name).key for name in frame.iloc[:, 0])
    if ranges := {key: pair for key, pair in zip(keys, limits, strict=True) if key}:
        return ranges
    raise InputError(f"{path}: its first column names no compound of the graph")


def _own(levels: Matrix, batch: object, what: str) -> Ranges:
    if len(levels) < FEWEST_SAMPLES:
        raise InputError(
            f"{batch}: it needs ranges of its own, which take {FEWEST_SAMPLES} {what}, and has "
            f"{len(levels)}: give --ranges, or --reference model if it is on the model's scale"
        )
    return Ranges.of(levels)


def _choose(
    levels: Matrix, fitted: dict[str, Ranges], reference: str, batch: object
) -> tuple[str, Ranges]:
    """The model's ranges that suit the batch best, unless none does."""

    def misfit(title: str) -> float:
        medians = pd.DataFrame(fitted[title].scores(levels)).median().dropna()
        if medians.empty:
            return np.inf
        # A single sample is often far out by chance.
        slack = 1 + 1 / len(levels)
        return float(
            max((medians.abs() > _OFF_SCORE).mean() / _OFF_SHARE, abs(medians.mean()) / _OFF_SHIFT)
            / slack
        )

    best = min(fitted, key=misfit)
    if reference == "model" or (reference == "auto" and misfit(best) < 1):
        return best, fitted[best]
    return "its own samples", _own(levels, batch, "samples")
