"""The Map page shows an embedding space in two dimensions."""

import html

import plotly.graph_objects as go
import streamlit as st
from plotly.colors import qualitative

from medkg.dashboard.markup import draw
from medkg.dashboard.shared import choose_space, graph, notices, table

_MOST_COLOURS = 11
_MARK, _GREY = "#d6336c", "#8a8a8a"


def show() -> None:
    """Draw the Map page."""
    kg, columns = graph(), st.columns([1, 1, 2, 2])
    space = choose_space(kg, columns[0])
    colour_by = columns[1].selectbox("Colour by", ["kind", "class"], key="by", bind="query-params")
    smiles = columns[2].text_input("SMILES of a new compound", key="smiles", bind="query-params")
    text = columns[3].text_input("Or its description", key="text", bind="query-params")
    with st.spinner("Drawing the map, once for each run"):
        points = kg.map(space)
    groups = points[colour_by].where(points[colour_by] != "", "none")
    groups = groups.where(groups.isin(groups.value_counts().index[:_MOST_COLOURS]), "other")
    traces = [(name, points[groups == name]) for name in groups.value_counts().index]
    size = 4 if len(points) > 2000 else 8
    figure = go.Figure(
        [
            go.Scattergl(
                x=members["x"].astype("float32"),
                y=members["y"].astype("float32"),
                text=members["name"].map(html.escape),
                name=html.escape(name),
                mode="markers",
                hoverinfo="text",
                marker={"size": size, "opacity": 0.7, "color": _GREY if name == "none" else colour},
            )
            for (name, members), colour in zip(
                traces, qualitative.Vivid + qualitative.Safe, strict=False
            )
        ]
    )
    new_compound = {"smiles": smiles.strip() or None, "text": text.strip() or None}
    nearest = None
    if any(new_compound.values()):
        with notices(), st.spinner("Placing it"):
            x, y = kg.map(space, **new_compound).attrs["new"]
            label = {"bgcolor": _MARK, "font_color": "white", "arrowcolor": _MARK, "borderpad": 3}
            figure.add_annotation(x=x, y=y, text="New compound", arrowhead=2, arrowwidth=2, **label)
            nearest = kg.similar(
                space=space, smiles=new_compound["smiles"], text=new_compound["text"]
            )
    figure.update_layout(
        height=620, dragmode="lasso", margin={"t": 30, "b": 0}, legend_itemsizing="constant"
    )
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    chart = st.plotly_chart(figure, on_select="rerun", key="map", config={"displaylogo": False})
    st.caption(f"t-SNE of {len(points):,} entities. Draw round some to list them.")
    if nearest is not None:
        st.subheader("Nearest to the new compound", anchor=False)
        draw("entities", "nearest", rows=nearest.to_dict("records"))
    if selected := chart["selection"]["points"]:
        rows = points.loc[[traces[p["curve_number"]][1].index[p["point_index"]] for p in selected]]
        st.subheader(f"{len(rows):,} selected", anchor=False)
        draw("entities", "selected", rows=rows.head(10).to_dict("records"))
        table(rows, "selection")
