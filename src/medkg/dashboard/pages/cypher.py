"""The Cypher page runs read-only queries."""

from contextlib import suppress

import streamlit as st

import medkg
from medkg.dashboard.markup import draw_graph
from medkg.dashboard.shared import choose_space, graph, table

TIME_LIMIT, ROW_LIMIT = 20, 5000


def show() -> None:
    """Draw the Cypher page."""
    kg, columns = graph(), st.columns([2, 2, 1])
    title = columns[0].selectbox(
        "Recipe", list(medkg.CYPHER_RECIPES), key="recipe", bind="query-params"
    )
    entity = columns[1].text_input(
        "The entity whose id it takes", key="of", bind="query-params", placeholder="glucose"
    )
    space = "default"
    with suppress(medkg.NotFoundError):  # plain Cypher needs none
        space = choose_space(kg, columns[2])
    with st.form("console", border=False):
        query = st.text_area(
            "Query",
            st.query_params.get("query", medkg.CYPHER_RECIPES[title]),
            height=150,
            key=f"query {title}",
        )
        st.caption(f"Read-only, for up to {TIME_LIMIT} seconds and {ROW_LIMIT:,} rows.")
        # A query that came in the URL also runs only when the user presses this button.
        if not st.form_submit_button("Run", type="primary"):
            return
    if query == medkg.CYPHER_RECIPES[title]:
        st.query_params.pop("query", None)
    else:
        st.query_params["query"] = query
    parameters = {"space": space} | (
        {"id": kg.find(entity or "glucose").id} if "$id" in query else {}
    )
    rows = kg.cypher(query, parameters, time_limit=TIME_LIMIT, row_limit=ROW_LIMIT)
    st.caption(
        f"{'Only the first ' * rows.attrs['truncated']}{len(rows):,} row{'s' * (len(rows) != 1)}."
    )
    draw_graph([medkg.Fact(*fact) for fact in rows.attrs.pop("facts")], "paths")
    table(rows, "result")
