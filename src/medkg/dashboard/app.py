"""The script that Streamlit runs for each view."""

import streamlit as st

from medkg.dashboard import ask_page, cohort_page, cypher_page, explore_page, map_page, runs_page
from medkg.dashboard.shared import graph, notices, require_graph

PAGES = {
    "Explore": explore_page.show,
    "Map": map_page.show,
    "Ask": ask_page.show,
    "Cohort": cohort_page.show,
    "Cypher": cypher_page.show,
    "Runs": runs_page.show,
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
