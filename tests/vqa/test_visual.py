"""Trains small models on drawn organs, and checks their answers and their building blocks."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pydicom
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import medkg
from medkg.io.images import read_image
from medkg.vqa.model_file import NetworkSizes
from medkg.vqa.visual.data.batching import group_into_rows, pack
from medkg.vqa.visual.data.questions import read_questions
from medkg.vqa.visual.network.layers import EncoderLayer
from medkg.vqa.visual.network.mkgvilt import Mkgvilt
from tests.helpers import table, wipe, write
from tests.vqa.organs import FUNCTION, picture_of, write_organ_dataset

SMALL = medkg.VqaRecipe(width=64, depth=1, views=1, epochs=40, learning_rate=4e-3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_organ_dataset(tmp_path_factory.mktemp("organs"))


@pytest.fixture(scope="module")
def trained(scratch_graph, folder):
    wipe(scratch_graph)
    scratch_graph.ingest.triples(folder / "facts.tsv")
    assert scratch_graph.vqa.train(folder, recipe=SMALL).model == "default"
    yield scratch_graph
    shutil.rmtree(scratch_graph.home / "models")


def test_a_name_needs_no_stereo_prefix_but_keeps_to_one_that_is_given(kg, tmp_path):
    facts = [("L-Serine", "treats", "Neuropathy"), ("D-Serine", "treats", "Psychosis")]
    kg.ingest.triples(table(tmp_path / "facts.tsv", *facts))
    assert sorted(kg.vqa.ask("What does serine treat?").items) == ["Neuropathy", "Psychosis"]
    assert kg.vqa.ask("What does D-serine treat?").items == ["Psychosis"]


def test_it_answers_from_the_image_and_cites_the_graph(trained, folder, cli, tmp_path):
    scores = json.loads(
        cli("vqa", "evaluate", folder, "--predictions", tmp_path / "p.tsv", "--json")[1]
    )
    assert min(scores[part] for part in ("accuracy", "open", "closed", "knowledge")) > 0.9
    assert scores["question_only"] < 0.7 and scores["seen_images"] == 0
    output = cli("vqa", "ask", FUNCTION, "--image", picture_of(folder, "Lung"))[1]
    assert "Lung -HAS_FUNCTION-> breathe" in output and "not clinical use" in output

    bare = shutil.copytree(folder, tmp_path / "bare", ignore=shutil.ignore_patterns("*.json"))
    rows = pd.read_json(folder / "test.json").rename(columns={"img_name": "Image"})
    rows[["question", "Image"]].to_csv(
        bare / "test.csv", sep=";", index=False, encoding="utf-8-sig"
    )
    assert trained.vqa.evaluate(bare, predictions=tmp_path / "bare.tsv").accuracy is None
    with_gold, without = (pd.read_csv(tmp_path / name, sep="\t") for name in ("p.tsv", "bare.tsv"))
    assert with_gold[["prediction", "confidence"]].equals(without[["prediction", "confidence"]])


def test_answers_follow_edits_with_no_training(trained, folder):
    def ask(question):
        return trained.vqa.ask(question, picture_of(folder, "Bladder"))

    can_store, which = (
        "Is there an organ here that can store urine?",
        "Which organ in the picture belongs to the urinary system?",
    )
    assert [ask(q).answer.lower() for q in (FUNCTION, can_store, which)] == [
        "store urine",
        "yes",
        "bladder",
    ]
    write(
        trained,
        "MATCH (b:Entity {id: 'Bladder'})-[r:HAS_FUNCTION]->() DELETE r SET b.name = 'Vesica'",
    )
    try:
        assert (ask(FUNCTION).reason, ask(can_store).answer, ask(which).answer) == (
            "The graph has no answer to this.",
            "No",
            "Vesica",
        )
        write(
            trained,
            "MATCH (b:Entity {id: 'Bladder'}) CREATE (b)-[:HAS_FUNCTION]->(:Entity {id: 'x', name: 'hum tunes'})",
        )
        assert ask(FUNCTION).answer == "hum tunes"
        assert trained.refresh().outcome == "updated"
        assert ask(FUNCTION).answer == "hum tunes"
    finally:
        write(trained, "MATCH (x:Entity {id: 'x'}) DETACH DELETE x")
        write(
            trained,
            "MATCH (b:Entity {id: 'Bladder'}), (v:Entity {id: 'store urine'}) SET b.name = 'Bladder' CREATE (b)-[:HAS_FUNCTION]->(v)",
        )


def test_a_model_outlives_every_retraining_of_its_space(trained, folder):
    questions = [FUNCTION, "Is there an organ here that can store urine?"]

    def answers():
        with_image = [trained.vqa.ask(text, picture_of(folder, "Bladder")) for text in questions]
        return [*with_image, trained.vqa.ask("Which organ stores urine?")]

    trained.refresh()
    before = answers()
    for _ in range(3):  # the third clears the generation that the model learned
        assert trained.refresh("mkgm", full=True, force=True).outcome == "retrained"
        after = answers()
        assert [a.answer for a in after] == [a.answer for a in before]
        assert [a.confidence for a in after] == pytest.approx(
            [a.confidence for a in before], abs=0.02
        )
    assert after[2].model == "default"


def test_an_image_question_that_is_negated_or_cut_short_is_declined(trained, folder):
    lung = picture_of(folder, "Lung")
    assert (
        "negation 'not in'" in trained.vqa.ask("Which organ is not in this picture?", lung).reason
    )
    assert "too long" in trained.vqa.ask("Look at it. " * 30 + FUNCTION, lung).reason


def test_a_strange_image_or_no_database_gives_no_answer(trained, folder, tmp_path):
    from sklearn.datasets import load_sample_image

    Image.fromarray(load_sample_image("flower.jpg")).save(tmp_path / "flower.jpg")
    assert "nothing like" in trained.vqa.ask(FUNCTION, tmp_path / "flower.jpg").reason
    with pytest.raises(medkg.InputError, match="not a readable"):
        trained.vqa.ask(FUNCTION, folder / "test.json")
    with (
        medkg.connect(uri="bolt://127.0.0.1:1") as stopped,
        pytest.raises(medkg.DatabaseError, match="does not answer"),
    ):
        stopped.vqa.ask(FUNCTION, picture_of(folder, "Lung"))


def test_the_papers_model_learns_and_leaves_the_served_one(trained, folder):
    served = (trained.home / "models/vqa/default.safetensors").read_bytes()
    encoders = {"backbone": SMALL.backbone, "text_encoder": None}
    paper = replace(
        medkg.VQA_RECIPES["paper"],
        **encoders,
        width=32,
        depth=1,
        grid=2,
        epochs=25,
        learning_rate=1e-2,
    )
    report = trained.vqa.train(folder, recipe=paper)
    assert (report.model, report.retrieval) == ("experiment", "text")
    assert report.validation.accuracy > 0.75
    assert (trained.home / "models/vqa/default.safetensors").read_bytes() == served


def test_p_vqa_has_several_answers_to_a_question(trained, folder, tmp_path):
    nodes = ["Gout", "Measles", "swelling", "pain", "rash", "fever"]
    (graph := tmp_path / "knowledge_graph").mkdir()
    (graph / "graph_nodes.json").write_text(
        json.dumps({"nodes": [{"name": name} for name in nodes]})
    )
    (graph / "graph_edge_type.json").write_text(
        json.dumps({"edge_type": [{"name": "has symptom"}]})
    )
    links = [{"head_id": i, "relation_id": 0, "tail_id": [2 + 2 * i, 3 + 2 * i]} for i in range(2)]
    (graph / "triple_disease2attributes.json").write_text(json.dumps({"tri-list": links}))
    for split, stem, count in (("train", "train", 18), ("val", "validate", 6), ("test", "test", 6)):
        rows = [
            {
                "question": text,
                "imagePath": str(folder / f"imgs/{stem}{i}/source.png"),
                "label": label,
            }
            for i in range(count)
            if i % 3 < 2
            for text, label in (
                ("What disease is this?", [i % 3]),
                ("What are its symptoms?", links[i % 3]["tail_id"]),
            )
        ]
        (tmp_path / f"{split}.json").write_text(json.dumps(rows))
    with pytest.raises(medkg.InputError, match="reads only English"):
        trained.vqa.train(tmp_path, name="p", recipe="paper", language="zh")
    with pytest.raises(medkg.InputError, match="name a new one with --space"):
        trained.vqa.train(tmp_path, name="p", recipe=SMALL)
    trained.vqa.train(tmp_path, name="p", recipe=replace(SMALL, space="p", epochs=30))
    scores = trained.vqa.evaluate(tmp_path, name="p")
    assert (scores.accuracy, scores.precision, scores.recall, scores.f1) == (1, 1, 1, 1)
    answer = trained.vqa.ask("What are its symptoms?", picture_of(folder, "Heart"), name="p")
    assert (
        sorted(answer.items) == sorted(fact.tail for fact in answer.facts) == ["pain", "swelling"]
    )


def test_a_question_with_no_image_uses_the_retriever_where_there_is_one(trained):
    for question, expected in (
        ("Which signs does pneumonia have?", "cough, fever"),
        ("Which organ stores urine?", "Bladder"),
    ):
        answer = trained.vqa.ask(question)
        assert (answer.answer, answer.model) == (expected, "default")


@pytest.mark.parametrize(
    ("question", "relation", "item"),
    [
        ("What illnesses is dextrose tied to?", "HAS_DISEASE", "Diabetes mellitus"),
        ("which compounds take part in the UREA CYCLE", "HAS_PATHWAY", "Ornithine"),
        ("In which body fluids can cholesterol be measured?", "HAS_BIOSPECIMEN_LOCATION", "Blood"),
    ],
)
def test_a_question_with_no_image_needs_no_training(demo, question, relation, item):
    answer = demo.vqa.ask(question)
    assert answer.facts[0].relation == relation and item in answer.items


@pytest.mark.parametrize(
    "question",
    ["Who won the 1998 World Cup?", "How much does glucose cost?", 'name:* OR "x` ) \\ {}'],
)
def test_it_says_when_the_graph_has_no_answer(demo, question):
    answer = demo.vqa.ask(question)
    assert answer.answer is None and answer.reason.startswith("The graph has no")


def save_dicom(path, values, **tags):
    data = pydicom.Dataset()
    data.set_pixel_data(values.astype(np.uint16), tags.pop("shown", "MONOCHROME2"), 16)
    data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    data.update(tags)
    data.save_as(path, enforce_file_format=True)


def test_one_image_in_every_form_gets_one_answer(trained, folder, tmp_path):
    image = Image.open(picture_of(folder, "Lung")).resize((120, 128))
    values = np.asarray(image).astype(int)
    image.save(tmp_path / "plain.png")
    Image.fromarray((values * 4095 // 255).astype(np.uint16)).save(tmp_path / "12 bits.png")
    (exif := Image.Exif())[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).convert("RGBA").save(
        tmp_path / "turned.png", exif=exif
    )
    save_dicom(tmp_path / "bare", values * 9 + 5)
    save_dicom(tmp_path / "inverted.dcm", np.asarray(ImageOps.invert(image)), shown="MONOCHROME1")
    bone = np.where(values == 255, 3000, values + 900)  # past the window's top
    save_dicom(
        tmp_path / "ct.dcm",
        bone,
        RescaleSlope=2,
        RescaleIntercept=-2000,
        WindowCenter=[55.5, 0],
        WindowWidth=[511, 9],
    )
    for path in list(tmp_path.iterdir()):
        assert np.abs(np.asarray(read_image(path))[..., 0] - values).max() <= 1, path.name
        assert trained.vqa.ask(FUNCTION, path).answer.lower() == "breathe"
    (tmp_path / "cut.dcm").write_bytes((tmp_path / "ct.dcm").read_bytes()[:-999])
    with pytest.raises(medkg.InputError, match=r"cut\.dcm: not a readable DICOM"):
        read_image(tmp_path / "cut.dcm")


def test_the_modified_layer_is_the_papers_formula():
    layer, z, mask = (
        EncoderLayer("modified", 32),
        torch.randn(2, 5, 32),
        torch.ones(2, 5, 5, dtype=bool),
    )
    norm = torch.nn.LayerNorm(32)
    u = norm(norm(layer._attend(z, mask))) + z
    torch.testing.assert_close(layer(z, mask), norm(layer.mlp(norm(u))) + u + z)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(2, 9)), min_size=1, max_size=12))
def test_questions_that_share_a_row_do_not_see_each_other(questions):
    torch.manual_seed(0)
    network = Mkgvilt(replace(SMALL, width=32, grid=2), NetworkSizes(8, 6, 5, 3, 2)).eval()
    features, image_indices = torch.randn(3, 17, 8), [image for image, _ in questions]
    texts = [[torch.randn(length, 6)] for _, length in questions]

    def logits(rows):
        packed = pack(rows, texts, torch.device("cpu"))
        output = network(
            features[[image_indices[row[0]] for row in rows]],
            replace(packed, tokens=packed.tokens.float()),
        )
        return output.answer[np.argsort([question for row in rows for question in row])]

    together, apart = (
        logits(group_into_rows(range(len(questions)), image_indices, joint))
        for joint in (False, True)
    )
    torch.testing.assert_close(together, apart, atol=1e-4, rtol=0)


def test_slakes_splits_are_read_by_language(data):
    english, chinese = (
        read_questions(data / "slake", "test", language) for language in ("en", "zh")
    )
    assert (len(english), sum(q.knowledge for q in english)) == (1061, 148)
    assert not {q.text for q in english} & {q.text for q in chinese}
