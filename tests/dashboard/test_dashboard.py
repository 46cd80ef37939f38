"""Tests each page in a real browser. `MEDKG_SCREENSHOTS` may name a folder for pictures."""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest
from playwright.sync_api import expect

import medkg
from medkg.demo import SAMPLE
from tests.dashboard.browser import choose, chromium, dashboard, enter
from tests.helpers import table, wipe

MARKUP = '=1+1 <img src=x onerror="document.title=1"> **b** [a](http://x.invalid) :smile:'
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def served(scratch_graph):
    wipe(scratch_graph)
    with dashboard() as (address, process), chromium() as browser:
        yield address, process, browser.new_context(viewport={"width": 1400, "height": 900})
    shutil.rmtree(scratch_graph.home / "models", ignore_errors=True)


@pytest.fixture
def visit(served, request):
    """Open pages, and check that none contacts another server or shows a traceback."""
    address, _, context = served
    page, foreign = context.new_page(), []
    page.set_default_timeout(90_000)
    own = (address, "data:", "blob:")
    page.on("request", lambda asked: asked.url.startswith(own) or foreign.append(asked.url))

    def go(path):
        page.goto(address + path)
        return page

    yield go
    if folder := os.environ.get("MEDKG_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"))
    assert not foreign and not page.get_by_test_id("stException").count()
    page.close()


@pytest.fixture(scope="module")
def loaded(scratch_graph, served, tmp_path_factory):
    scratch_graph.ingest.hmdb(SAMPLE)
    if data := os.environ.get("MEDKG_TEST_DATA"):
        scratch_graph.ingest.hmdb(Path(data, "hmdb_xml", "v5_single_record.xml"))
    lab = tmp_path_factory.mktemp("lab") / "lab.tsv"
    scratch_graph.ingest.triples(table(lab, ("HMDB0000122", "binds", MARKUP)))
    scratch_graph.embed(recipe=medkg.Recipe(dimension=32, epochs=20, modalities=("smiles",)))
    return scratch_graph


def test_it_listens_on_loopback_and_says_what_is_missing(served, visit, scratch_graph, tmp_path):
    listening = [
        c.laddr.ip for c in psutil.Process(served[1].pid).net_connections() if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    expect(visit("/").get_by_role("alert")).to_contain_text("medkg ingest hmdb")
    scratch_graph.ingest.triples(table(tmp_path / "t.tsv", ("a", "r", "b")))
    expect(visit("/map").get_by_role("alert")).to_contain_text("medkg embed")
    with dashboard(NEO4J_URI="bolt://127.0.0.1:1") as (address, _):
        page = served[2].new_page()
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text("Neo4j is not running")
        page.close()


def test_explore(loaded, visit):
    page = visit("/")
    enter(page, "Search by name, synonym or id", "dextrose")
    page.get_by_role("link", name="D-Glucose", exact=True).click()
    expect(page.get_by_role("heading", name="D-Glucose")).to_be_visible()
    expect(page).to_have_url(re.compile("entity=HMDB0000122"))
    expect(page.get_by_alt_text("Its structure or image")).to_be_visible()
    choose(page, "Relation", "HAS_DISEASE")
    expect(page.get_by_text("-HAS_DISEASE->").first).to_be_visible()
    page.locator(f"svg a[data-entity='{MARKUP}'] circle").click()
    expect(page.get_by_role("heading", name=MARKUP, exact=True)).to_be_visible()
    page.goto(page.url)
    expect(page.get_by_role("heading", name=MARKUP, exact=True)).to_be_visible()
    assert page.title() != "1"
    expect(visit(f"/?entity={quote('<b>glucse')}").get_by_role("alert")).to_contain_text(
        "'<b>glucse'"
    )


def test_map(loaded, visit):
    page = visit("/map")
    expect(page.locator(".legendtext", has_text="Metabolite")).to_be_visible()
    enter(page, "SMILES of a new compound", "CCCCCCCCCCCC(=O)O")
    expect(page.locator(".annotation-text")).to_have_text("New compound")
    expect(page.get_by_role("link", name="Myristic acid")).to_be_visible()
    box = page.locator(".nsewdrag").bounding_box()
    corners = [
        (box["x"] + x * box["width"], box["y"] + y * box["height"])
        for x, y in ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))
    ]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    expect(page.get_by_role("heading", name=re.compile(r"\d+ selected"))).to_be_visible()


def test_ask(loaded, visit, data, tmp_path):
    page = visit("/ask")
    enter(page, "Question", "Which diseases are linked to glucose?")
    expect(page.get_by_role("heading", name=re.compile("Diabetes mellitus"))).to_be_visible()
    expect(page.get_by_role("img", name="A graph of facts")).to_contain_text("D-Glucose")
    question = "What modality is used to take this image?"
    rows = [
        {
            "image": str(data / "slake/imgs" / q["img_name"]),
            "question": question,
            "answer": q["answer"],
        }
        for q in json.loads((data / "slake/train.json").read_bytes())
        if q["question"] == question
    ][::12]
    xray = next(row["image"] for row in rows if row["answer"] == "X-Ray")
    page.locator("input[type=file]").set_input_files(xray)
    expect(page.get_by_role("alert")).to_contain_text("medkg vqa train")
    (tmp_path / "train.json").write_text(json.dumps(rows))
    small = medkg.VqaRecipe(
        retrieval="none", findings=False, width=32, depth=1, views=1, epochs=15, learning_rate=5e-3
    )
    loaded.vqa.train(tmp_path, recipe=small)
    enter(page, "Question", question)
    expect(page.get_by_role("heading", name="X-Ray")).to_be_visible()


def test_cohort(loaded, visit, data):
    page, folder = visit("/cohort"), data / "cohorts" / "KIM_ADENOMAS_2020"
    for number, name in enumerate(("mtb.tsv", "metadata.tsv")):
        page.locator("input[type=file]").nth(number).set_input_files(folder / name)
        expect(page.get_by_text(name)).to_be_visible()
    for label, option in (
        ("Label column", "Study.Group"),
        ("Controls", "Control"),
        ("Cases", "Carcinoma"),
    ):
        choose(page, label, option)
    enter(page, "Repeats", "1")
    page.get_by_role("button", name="Evaluate").click()
    expect(
        page.get_by_role("heading", name=re.compile(r"\d\d of 462 compounds matched"))
    ).to_be_visible()
    expect(page.locator(".legendtext", has_text="random forest")).to_be_visible()
    expect(page.get_by_role("heading", name="Leading compounds")).to_be_visible()


def test_cypher(loaded, visit):
    def run(query):
        page.get_by_label("Query").fill(query)
        page.get_by_role("button", name="Run").click()

    page = visit("/cypher")
    run("MATCH path = ()-[:BINDS]->(t) RETURN t.name AS name, path")
    expect(page.get_by_role("img", name="A graph of facts")).to_contain_text(MARKUP)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert Path(download.value.path()).read_text().splitlines()[1].startswith("\"'=1+1")
    run("MATCH (n) DETACH DELETE n")
    expect(page.get_by_role("alert")).to_contain_text("Only read-only Cypher")
    run("UNWIND range(1, 1000000) AS i UNWIND range(1, 1000000) AS j RETURN j")
    expect(page.get_by_text("Only the first 5,000 rows.")).to_be_visible()


def test_runs(loaded, visit):
    page = visit("/runs")
    expect(page.locator(".gtitle", has_text="Training loss")).to_be_visible()
    expect(page.get_by_text(re.compile(r"4\d Metabolite"))).to_be_visible()
    expect(page.get_by_test_id("stDataFrame").last).to_contain_text("published")
