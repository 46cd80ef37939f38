"""The Ask page answers a question about an image, or about the graph alone."""

import streamlit as st

from medkg.dashboard.markup import draw, draw_graph
from medkg.dashboard.shared import graph, uploads
from medkg.io.images import read_image


def show() -> None:
    """Draw the Ask page."""
    kg, (left, right) = graph(), st.columns([1, 2], gap="large")
    upload = left.file_uploader("A JPEG, PNG or DICOM image, or none to ask the graph")
    image_ids = kg.search("", kind="Image", top=1000)["id"]
    picked = None
    if len(image_ids) and not upload:
        picked = left.selectbox(
            "Or one from the graph", sorted(image_ids), None, key="image", bind="query-params"
        )
    models = sorted(kg.vqa.models(), key=lambda name: name != "default")
    model_name = (
        left.selectbox("Model", models, key="model", bind="query-params") if models else None
    )
    question = right.text_input(
        "Question",
        key="question",
        bind="query-params",
        placeholder="Which diseases are linked to glucose?",
    )
    with right, uploads() as save:
        image = save(upload) if upload else kg.describe(picked).image if picked else None
        if image:
            left.image(read_image(image), width="stretch")
        if question.strip():
            with st.spinner("Answering"):
                answer = kg.vqa.ask(question, image, name=model_name)
            draw("answer", "answer", answer=answer)
            draw_graph(answer.facts[:36], "facts")
