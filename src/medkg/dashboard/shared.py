"""Provides what the pages share: the graph, error notices, spaces, uploads and tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

import medkg
from medkg.dashboard.markup import draw
from medkg.io.tables import escape_formula


@st.cache_resource(show_spinner=False)
def graph() -> medkg.KnowledgeGraph:
    """Return the one connection that all browser sessions share."""
    return medkg.connect()


def require_graph(kg: medkg.KnowledgeGraph) -> None:
    """Raise an error if Neo4j is not running or the graph is empty.

    This starts no server, so a page that was left open cannot undo `medkg db stop`.
    """
    if not (status := kg.db.status()).running:
        remedy = (
            f"start it at {status.uri}, or check NEO4J_URI"
            if status.uri
            else "run `medkg db start`"
        )
        raise medkg.DatabaseError(f"Neo4j is not running: {remedy}")
    if kg.search("", top=1).empty:
        raise medkg.NotFoundError("the graph is empty: load it with `medkg ingest hmdb FILE`")


@contextmanager
def notices(hidden: str = "") -> Iterator[None]:
    """Show a user's error instead of the rest of the block, with the `hidden` text removed."""
    try:
        yield
    except medkg.MedkgError as error:
        draw("notice", text=str(error).replace(hidden, ""))


def choose_space(kg: medkg.KnowledgeGraph, container: Any = st) -> str:
    """Show a menu of the embedding spaces, and return the chosen name."""
    names = sorted(kg.spaces.list()["name"], key=lambda name: name != "default")
    if not names:
        raise medkg.NotFoundError("there is no embedding space yet: run `medkg embed`")
    return str(container.selectbox("Space", names, key="space", bind="query-params"))


class Uploads:
    """This saves uploads under their own file names, which readers and error messages use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, upload: UploadedFile) -> Path:
        path = self._folder / (Path(upload.name).name.lstrip(".")[-100:] or "upload")
        if path.exists() and path.read_bytes() != upload.getvalue():
            raise medkg.InputError(f"two files are called {path.name}: rename one")
        path.write_bytes(upload.getvalue())
        return path


@contextmanager
def uploads() -> Iterator[Uploads]:
    """Yield a function that saves uploads in a temporary folder, and show errors as notices."""
    with TemporaryDirectory() as folder, notices(hidden=f"{folder}/"):
        yield Uploads(Path(folder))


def table(frame: pd.DataFrame, name: str) -> None:
    """Show a sortable table, with a CSV download in which no cell can run as a formula."""

    def flatten(cell: object) -> object:
        return (
            "; ".join(map(str, cell))
            if isinstance(cell, list)
            else str(cell)
            if isinstance(cell, dict)
            else cell
        )

    def as_csv() -> str:
        safe = shown.map(lambda cell: escape_formula(cell) if isinstance(cell, str) else cell)
        return safe.rename(columns=escape_formula).to_csv(index=False)

    shown = frame.map(flatten) if len(frame) else frame
    mixed = [column for column in shown if shown[column].dropna().map(type).nunique() > 1]
    st.dataframe(shown.astype(dict.fromkeys(mixed, "str")), hide_index=True, placeholder="")
    st.download_button("Download CSV", as_csv, f"{name}.csv", "text/csv", name, on_click="ignore")
