"""What the cohort calls return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from medkg.cohort.study import Study


@dataclass(frozen=True)
class Matched:
    """`compounds` counts the columns of levels, and `matched` those that were used."""

    compounds: int
    matched: int
    matches: pd.DataFrame  # every column, with its status
    groups: pd.DataFrame  # the samples of each table and label, and what they were taken as
    left_out: pd.DataFrame  # annotations, QC samples and unlabelled samples, each with its reason


@dataclass(frozen=True)
class CohortEvaluation(Matched):
    space: str
    models: pd.DataFrame  # repeated five-fold, as a mean over the tables; medkg's model first
    controls: pd.DataFrame  # the same model on random vectors, and on shuffled labels
    across: pd.DataFrame  # leaving one cohort out; empty if there is only one
    cohorts: pd.DataFrame  # both tests, for each cohort
    curves: pd.DataFrame
    leading: pd.DataFrame
    projection: pd.DataFrame


@dataclass(frozen=True)
class CohortFit(Matched):
    model: str
    space: str
    leading: pd.DataFrame
    previous_model: str | None  # the name under which the model that it replaced is kept


@dataclass(frozen=True)
class CohortPrediction(Matched):
    model: str
    reference: dict[str, str]  # whose ranges each batch was scored against
    known: int  # of the matched compounds, those that the model was fitted on
    predictions: pd.DataFrame
    explanations: pd.DataFrame  # each sample's leading compounds


def counted(study: Study, used: Study) -> dict[str, Any]:
    """Return the fields of `Matched`, for a study and the part of it that was used."""
    status = study.matches["status"]
    roles = study.samples["case"].map({True: "case", False: "control"}).fillna("left out")
    groups = study.samples.assign(role=roles).groupby(["table", "label", "role"], sort=False).size()
    return {
        "compounds": int((~status.isin(("clinical", "no levels"))).sum()),
        "matched": int((status == "matched").sum()),
        "matches": study.matches,
        "groups": groups.reset_index(name="samples"),
        "left_out": used.left_out,
    }
