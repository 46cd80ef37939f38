"""Draws the ROC curves and the sample projection of an evaluation."""

import html

import pandas as pd
import plotly.express as px
from plotly.graph_objects import Figure

from medkg.cohort.results import CohortEvaluation


def _escape_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """Escape the text cells, as Plotly would render tags and links in its labels."""
    return frame.map(lambda cell: html.escape(cell, quote=False) if isinstance(cell, str) else cell)


def roc_figure(evaluation: CohortEvaluation) -> Figure:
    """Draw the ROC curves of each test and cohort, with medkg's model in a thicker line."""
    curves = _escape_labels(evaluation.curves)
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
    return _shorten_facet_titles(figure)


def batch_figure(evaluation: CohortEvaluation) -> Figure:
    """Draw the samples' principal components, before and after normalisation."""
    points = _escape_labels(evaluation.projection)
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
    return _shorten_facet_titles(
        figure.update_xaxes(matches=None).update_yaxes(matches=None, showticklabels=False)
    )


def _shorten_facet_titles(figure: Figure) -> Figure:
    return figure.for_each_annotation(lambda title: title.update(text=title.text.partition("=")[2]))
