"""An evaluation's figures, and one HTML file of them that needs no network."""

import html
from pathlib import Path

import jinja2
import pandas as pd
import plotly.express as px
from plotly.graph_objects import Figure

from medkg.cohort.results import CohortEvaluation
from medkg.errors import InputError
from medkg.results import NOT_CLINICAL

_METRICS = {"accuracy": "accuracy", "f1": "F1", "auc": "AUC"}


def plain_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """Plotly reads tags and links in its labels."""
    return frame.map(lambda cell: html.escape(cell, quote=False) if isinstance(cell, str) else cell)


def roc_figure(evaluation: CohortEvaluation) -> Figure:
    curves = plain_labels(evaluation.curves)
    figure = px.line(
        curves,
        x="false_positive_rate",
        y="true_positive_rate",
        color="model",
        facet_row="test",
        facet_col="cohort",
        labels={"false_positive_rate": "1 - specificity", "true_positive_rate": "sensitivity"},
        height=120 + 300 * curves["test"].nunique(),
        render_mode="svg",
    )
    figure.update_traces(line_width=1.2).data[0].line.width = 3
    return _titled(figure)


def batch_figure(evaluation: CohortEvaluation) -> Figure:
    points = plain_labels(evaluation.projection)
    figure = px.scatter(
        points,
        x="x",
        y="y",
        color="batch" if points["batch"].nunique() > 1 else "label",
        facet_col="stage",
        hover_data=["sample", "label"],
        labels={"x": "first component", "y": "second component"},
        height=400,
        render_mode="svg",
    )
    return _titled(
        figure.update_xaxes(matches=None).update_yaxes(matches=None, showticklabels=False)
    )


def _titled(figure: Figure) -> Figure:
    return figure.for_each_annotation(lambda title: title.update(text=title.text.partition("=")[2]))


def with_intervals(scores: pd.DataFrame) -> pd.DataFrame:
    """Each metric and its interval in one column of text."""
    shown = scores[[name for name in ("test", "cohort", "model") if name in scores]].copy()
    for name, title in _METRICS.items():
        triples = scores[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        shown[title] = ["{:.2f} ({:.2f} to {:.2f})".format(*triple) for triple in triples]
    shown["AUC, half the panel"] = scores["auc_half_panel"].map("{:.2f}".format)
    return shown


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise InputError(f"{path}: the report's name must end in .html, in a folder that exists")


def report_html(evaluation: CohortEvaluation) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("medkg.cohort", "."), autoescape=True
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
