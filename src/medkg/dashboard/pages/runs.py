"""The Runs page shows the loaded sources and the training history of each space."""

import pandas as pd
import plotly.express as px
import streamlit as st

from medkg.dashboard.shared import choose_space, graph, table

_CURVES = 5


def show() -> None:
    """Draw the Runs page."""
    kg, (left, right) = graph(), st.columns([1, 2], gap="large")
    with left:
        st.subheader("Sources", anchor=False)
        st.dataframe(kg.sources(), hide_index=True)
    with right:
        st.subheader("Entities", anchor=False)
        st.text(" · ".join(f"{count:,} {kind}" for kind, count in kg.counts().items()))
        st.subheader("Spaces", anchor=False)
        st.dataframe(kg.spaces.list().infer_objects(), hide_index=True, placeholder="")
    st.subheader("History", anchor=False)
    history = kg.spaces.history(choose_space(kg, st.columns(4)[0]))
    curves = [
        pd.DataFrame({"run": run.started, "loss": run.losses}).assign(
            progress=lambda f: f.index / len(f)
        )
        for run in history.itertuples()
        if run.losses
    ]
    columns = st.columns(3)
    if curves:
        losses = px.line(
            pd.concat(curves[:_CURVES]),
            "progress",
            "loss",
            color="run",
            title="Training loss",
            render_mode="svg",
        )
        columns[0].plotly_chart(
            losses.update_layout(height=320, legend={"orientation": "h", "y": -0.3})
        )
    for column, name, title in (
        (columns[1], "mrr", "Held-out MRR"),
        (columns[2], "drift", "Drift"),
    ):
        if len(measured := history.dropna(subset=name)):
            points = px.scatter(measured, "started", name, color="outcome", title=title, height=320)
            # On a time axis, a single run would get ticks of half a millisecond.
            column.plotly_chart(
                points.update_xaxes(type="category", categoryorder="category ascending")
            )
    table(history.drop(columns="losses").infer_objects(), "history")
