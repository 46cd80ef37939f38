"""Draws HTML from escaped templates, as Streamlit's text calls would read a name as Markdown."""

import math
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import streamlit as st

from medkg.results import NOT_CLINICAL, Fact

_MOST_NODES = 60
_FILES = files("medkg.dashboard")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("medkg.dashboard", "."), autoescape=True
)
_TEMPLATES.globals["not_clinical"] = NOT_CLINICAL
_STYLE, _SCRIPT = ((_FILES / name).read_text("utf-8") for name in ("parts.css", "parts.js"))


def draw(part: str, key: str | None = None, **values: Any) -> None:
    """Show the macro `part` of `parts.html`. A click on an entity opens it with no reload."""
    markup = getattr(_TEMPLATES.get_template("parts.html").module, part)(**values)
    component = st.components.v2.component(
        "medkg_part", html='<div class="part"></div>', css=_STYLE, js=_SCRIPT
    )
    key = key or f"{part} {hash(markup)}"
    component(data={"markup": str(markup)}, key=key, on_entity_change=lambda: _open_entity(key))


def _open_entity(key: str) -> None:
    if entity := st.session_state[key].get("entity"):
        kept = {name: st.query_params[name] for name in ("space",) if name in st.query_params}
        st.session_state["open_entity"] = {"entity": entity, **kept}


def draw_graph(facts: Sequence[Fact], key: str) -> None:
    """Draw facts as a node-link diagram, leaving out those that would add too many nodes."""
    names: dict[str, str] = {}
    shown = []
    for fact in dict.fromkeys(facts):
        if len(names.keys() | {fact.head_id, fact.tail_id}) <= _MOST_NODES:
            names |= {fact.head_id: fact.head, fact.tail_id: fact.tail}
            shown.append(fact)
    if not shown:
        return
    places = dict(zip(names, _layout(list(names), shown).tolist(), strict=True))
    hues = {name: 170 + 137 * i for i, name in enumerate(dict.fromkeys(f.relation for f in shown))}
    height = min(160 + 30 * len(names), 520)
    places = {key: (round(x * 290), round(y * (height / 2 - 30))) for key, (x, y) in places.items()}
    draw("graph", key, names=names, places=places, facts=shown, hues=hues, height=height)


def _layout(ids: list[str], facts: Sequence[Fact]) -> np.ndarray:
    """Return each node's position, from -1 to 1 on both axes.

    A star graph has its leaves in evenly spaced rows, so that their names stay readable. Any other
    graph gets a force-directed layout.
    """
    degrees = Counter(key for fact in facts for key in {fact.head_id, fact.tail_id})
    centre, count = degrees.most_common(1)[0]
    positions = np.zeros((len(ids), 2))
    if count == len(facts):
        leaves = [row for row, key in enumerate(ids) if key != centre]
        for side, rows in zip((1, -1), np.array_split(np.array(leaves, int), 2), strict=True):
            heights = np.linspace(-1, 1, len(rows)) * (len(rows) > 1)
            positions[rows] = np.stack([side * np.sqrt(1 - 0.7 * heights**2), heights], 1)
        return positions
    adjacency = np.zeros((len(ids), len(ids)))
    for fact in facts:
        adjacency[ids.index(fact.head_id), ids.index(fact.tail_id)] = 1
    positions = np.random.default_rng(0).uniform(-1, 1, positions.shape)
    spring_length = 1.5 / math.sqrt(len(ids))
    for temperature in np.linspace(0.2, 0.005, 150):  # the Fruchterman-Reingold algorithm
        offsets = positions[:, None] - positions
        lengths = np.linalg.norm(offsets, axis=2).clip(0.01)
        repulsion = (
            spring_length**2 / lengths**2 - (adjacency + adjacency.T) * lengths / spring_length
        )
        forces = (offsets * repulsion[..., None]).sum(1) - positions
        positions += temperature * forces / np.linalg.norm(forces, axis=1, keepdims=True).clip(0.01)
    positions -= (positions.max(0) + positions.min(0)) / 2
    return np.asarray(positions / abs(positions).max(0).clip(1e-6))
