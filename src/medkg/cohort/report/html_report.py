"""Writes an evaluation as one HTML file that needs no network."""

from pathlib import Path

import jinja2
import pandas as pd

from medkg.cohort.report.figures import batch_figure, roc_figure
from medkg.cohort.results import CohortEvaluation
from medkg.errors import InputError
from medkg.results import NOT_CLINICAL

_METRICS = {"accuracy": "accuracy", "f1": "F1", "auc": "AUC"}


def with_intervals(scores: pd.DataFrame) -> pd.DataFrame:
    """Format each metric with its interval as one column of text."""
    shown = scores[[name for name in ("test", "cohort", "model") if name in scores]].copy()
    for name, title in _METRICS.items():
        triples = scores[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        shown[title] = ["{:.2f} ({:.2f} to {:.2f})".format(*triple) for triple in triples]
    shown["AUC, half the panel"] = scores["auc_half_panel"].map("{:.2f}".format)
    return shown


def check_report_path(path: Path) -> None:
    """Raise an `InputError` unless the path names an HTML file in an existing folder."""
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise InputError(f"{path}: the report's name must end in .html, in a folder that exists")


def report_html(evaluation: CohortEvaluation) -> str:
    """Return the HTML of the report, with its figures and Plotly's script inside."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("medkg.cohort.report", "."), autoescape=True
    )
    options = {"full_html": False, "config": {"displaylogo": False}}
    return templates.get_template("report.html").render(
        result=evaluation,
        notice=NOT_CLINICAL,
        scores=with_intervals(
            evaluation.cohorts.sort_values(["test", "cohort"], ascending=False, kind="stable")
        ),
        roc=roc_figure(evaluation).to_html(include_plotlyjs=True, **options),
        batches=batch_figure(evaluation).to_html(include_plotlyjs=False, **options),
    )
