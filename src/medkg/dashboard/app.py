"""Streamlit runs this script on every interaction, to draw the navigation and the open page."""

import streamlit as st

from medkg.dashboard.pages import ask, cohort, cypher, explore, map, runs
from medkg.dashboard.shared import graph, notices, require_graph

PAGES = {
    "Explore": explore.show,
    "Map": map.show,
    "Ask": ask.show,
    "Cohort": cohort.show,
    "Cypher": cypher.show,
    "Runs": runs.show,
}

st.set_page_config(page_title="medkg", layout="wide")
st.html("<style>.stMainBlockContainer { padding-top: 4.5rem }</style>")
pages = [st.Page(show, title=title, url_path=title.lower()) for title, show in PAGES.items()]
page = st.navigation(pages, position="top")
if target := st.session_state.pop("open_entity", None):
    st.switch_page(pages[0], query_params=target)
with notices():
    require_graph(graph())
    page.run()
