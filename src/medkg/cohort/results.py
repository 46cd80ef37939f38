"""Defines the results of the cohort methods."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from medkg.cohort.study import Study


@dataclass(frozen=True)
class MatchReport:
    """A match report says how the tables were read. Every cohort result includes one.

    Attributes:
        compounds: The number of columns of levels, summed over the tables.
        matched: How many of those columns were matched to the graph and used.
        matches: A row for each column, with its `status`, the rule that it was matched `by`, the
            compound's `id` and `name`, and any other `candidates`.
        groups: The number of samples for each table and label, with their `role`: case, control
            or left out.
        left_out: The annotations, QC samples and unlabelled samples that were not used, each with
            its `reason`.
    """

    compounds: int
    matched: int
    matches: pd.DataFrame
    groups: pd.DataFrame
    left_out: pd.DataFrame


@dataclass(frozen=True)
class CohortEvaluation(MatchReport):
    """This is the result of `kg.cohort.evaluate`. It also has the attributes of `MatchReport`.

    The tables of metrics hold `accuracy`, `f1` and `auc`, each with a 95% interval such as
    `auc_low` to `auc_high`, and `auc_half_panel`, the AUC with half the compounds missing.

    Attributes:
        space: The name of the embedding space that was used.
        models: The metrics of repeated five-fold cross-validation, averaged over the tables.
            medkg's model comes first, and then the baselines.
        controls: The same metrics for two negative controls: medkg's model on random vectors, and
            on shuffled labels.
        across: The mean metrics of leaving out one cohort at a time. A cohort is a table, or a
            batch if there is one table. It is empty if no cohort can be left out.
        cohorts: The metrics of each `test` (within or across cohorts), `cohort` and `model`.
        curves: The points of the ROC curve of each test, cohort and model.
        leading: The compounds that best separate cases from controls, with their `weight`, their
            direction `in_cases`, and their `pathways` and `diseases`.
        projection: Each sample's first two principal components, `x` and `y`, at the `stage`
            before and after normalisation.
    """

    space: str
    models: pd.DataFrame
    controls: pd.DataFrame
    across: pd.DataFrame
    cohorts: pd.DataFrame
    curves: pd.DataFrame
    leading: pd.DataFrame
    projection: pd.DataFrame


@dataclass(frozen=True)
class CohortFit(MatchReport):
    """This is the result of `kg.cohort.fit`. It also has the attributes of `MatchReport`.

    Attributes:
        model: The name under which the model was saved.
        space: The name of the embedding space that was used.
        leading: The compounds that best separate cases from controls, as in `CohortEvaluation`.
        previous_model: The name under which the replaced model is kept, or None if there was none.
    """

    model: str
    space: str
    leading: pd.DataFrame
    previous_model: str | None


@dataclass(frozen=True)
class CohortPrediction(MatchReport):
    """This is the result of `kg.cohort.predict`. It also has the attributes of `MatchReport`.

    Attributes:
        model: The name of the model that was used.
        reference: For each batch, a description of the reference ranges it was scored against.
        known: How many of the matched compounds the model was fitted on.
        predictions: A row for each sample, with its `probability` of being a case, the
            `prediction` (case or control), and the number of `compounds` that had a score.
        explanations: Up to five compounds for each sample, with their normal `score`, their
            `contribution` to the logit, and their `pathways` and `diseases`.
    """

    model: str
    reference: dict[str, str]
    known: int
    predictions: pd.DataFrame
    explanations: pd.DataFrame


def match_report_fields(study: Study, used: Study) -> dict[str, Any]:
    """Return the fields of `MatchReport`, for a study and the part of it that was used."""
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
