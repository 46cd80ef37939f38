"""The Explore page searches for entities and describes the chosen one."""

import base64
import io
from collections import defaultdict

import pandas as pd
import streamlit as st

import medkg
from medkg.dashboard.markup import draw, draw_graph
from medkg.dashboard.shared import choose_space, graph, notices, table
from medkg.io.images import read_image
from medkg.results import NOT_CLINICAL

_DRAWN_FACTS = 36
_LONGEST_DRAWN_SMILES = 1000


def show() -> None:
    """Draw the Explore page."""
    kg = graph()
    text = st.text_input(
        "Search by name, synonym or id",
        key="q",
        bind="query-params",
        placeholder="glucose, HMDB0000122, pneumonia",
        on_change=_leave_entity,
    )
    if name := st.query_params.get("entity"):
        _entity(kg, kg.describe(name))
    else:
        draw("entities", "found", rows=kg.search(text).to_dict("records"))


def _leave_entity() -> None:
    st.query_params.pop("entity", None)


def _entity(kg: medkg.KnowledgeGraph, description: medkg.Description) -> None:
    entity = description.entity
    draw(
        "heading",
        "heading",
        entity=entity,
        properties=description.properties,
        drawing=_drawing(description),
    )
    groups = defaultdict(list)
    for fact in description.facts:
        groups[fact.relation, fact.head_id == entity.id].append(fact)
    left, right = st.columns([2, 1], gap="large")
    with left:
        st.subheader("Neighbourhood", anchor=False)
        facts_per_group = max(1, _DRAWN_FACTS // max(len(groups), 1))
        draw_graph(
            [fact for facts in groups.values() for fact in facts[:facts_per_group]], "neighbourhood"
        )
        st.subheader("Facts", anchor=False)
        rows = [
            (
                name,
                outgoing,
                count,
                [
                    (f.tail_id, f.tail) if outgoing else (f.head_id, f.head)
                    for f in groups[name, outgoing]
                ],
            )
            for name, outgoing, count in description.relations.itertuples(index=False)
        ]
        draw("facts", "facts", groups=rows)
    with right, notices():
        st.subheader("Similar", anchor=False)
        space = choose_space(kg)
        draw(
            "entities", "similar", rows=kg.similar(entity.id, space=space, top=8).to_dict("records")
        )
        _predictions(kg, entity.id, space)
    if len(description.concentrations):
        st.subheader("Concentrations", anchor=False)
        table(description.concentrations, "concentrations")
    if st.toggle("Show all properties"):
        table(
            pd.DataFrame(description.properties.items(), columns=["property", "value"]),
            "properties",
        )


def _predictions(kg: medkg.KnowledgeGraph, entity: str, space: str) -> None:
    st.subheader("Predicted links", anchor=False)
    relation = st.selectbox("Relation", kg.relations(), None, key="predict", bind="query-params")
    if relation:
        with st.spinner("Scoring"):
            rows = kg.predict(entity, relation, space=space, top=8)
        draw("entities", "predicted", rows=rows.to_dict("records"))
        st.caption(f"{NOT_CLINICAL} Paths follow at most 500 neighbours of an entity.")


def _drawing(description: medkg.Description) -> str | None:
    """Return the entity's image or structure as a data URL, so that nothing is fetched."""
    smiles = description.properties.get("smiles")
    if description.image:
        picture, file = read_image(description.image), io.BytesIO()
        picture.thumbnail((512, 512))
        picture.save(file, "JPEG")
        return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    if not isinstance(smiles, str) or len(smiles) > _LONGEST_DRAWN_SMILES:
        return None
    from rdkit import Chem
    from rdkit.Chem.Draw import rdMolDraw2D

    if (molecule := Chem.MolFromSmiles(smiles)) is None:
        return None
    canvas = rdMolDraw2D.MolDraw2DSVG(340, 240)
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, molecule)
    canvas.FinishDrawing()
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(canvas.GetDrawingText().encode()).decode()}"
    )
