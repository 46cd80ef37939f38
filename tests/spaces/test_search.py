import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import medkg
from medkg.database import links
from medkg.spaces.query import search
from medkg.spaces.selection import Selection
from medkg.spaces.store import publish
from medkg.spaces.store.registry import RunPointer, Space, generation_name
from tests.helpers import facts, medkg_process, table, wipe, write

SUGARS = {
    "D-Fructose",
    "D-Galactose",
    "D-Mannose",
    "D-Ribose",
    "D-Maltose",
    "Sucrose",
    "Lactose",
    "Sorbitol",
}


def test_the_demo_finds_sugars(demo_run):
    _, result = demo_run
    assert {row["name"] for row in result["neighbours"]} <= SUGARS
    assert result["embedding"]["modalities"] == {"smiles": 46, "text": 46}


@pytest.mark.parametrize("name", ["HMDB0000122", "hmdb00122", "d-glucose", " Dextrose "])
def test_an_entity_has_many_names(demo, name):
    assert demo.find(name).id == "HMDB0000122"


@pytest.mark.parametrize("name", ["glucoze", 'glucose" OR *', "Glucose AND ("])
def test_a_miss_suggests_near_names(demo, name):
    with pytest.raises(medkg.NotFoundError, match="near names: D-Glucose"):
        demo.find(name)


@pytest.mark.parametrize("kind", [None, "disease", "Tissue"])
def test_similar_is_exact_search_even_for_a_rare_kind(demo, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(search, "CANDIDATES", 40)
    demo.export.vectors(tmp_path / "v.parquet")
    rows = pd.read_parquet(tmp_path / "v.parquet").set_index("id")
    vectors = np.stack(rows["vector"])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows["score"] = (1 + vectors @ vectors[rows.index.get_loc("HMDB0000122")]) / 2
    rows = rows.drop("HMDB0000122")
    exact = (rows[rows["kind"] == kind.title()] if kind else rows).nlargest(10, "score")
    found = demo.similar("glucose", kind=kind)
    assert list(found["id"]) == list(exact.index)
    assert list(found["score"]) == pytest.approx(list(exact["score"]), abs=1e-5)


def nearest_to_the_first(kg, vectors, kinds, links_each):
    """What a search finds in an index of these vectors, and what it should. Values are hidden."""
    run, vectors = "20270101_000000_00000000", vectors / np.linalg.norm(vectors, axis=1)[:, None]
    name = generation_name(run)
    query = f"""UNWIND range(0, size($kinds) - 1) AS i WITH i, $kinds[i] AS kind
        CREATE (:Entity:$(kind) {{id: toString(i), {name}: $vectors[i]}})"""
    wipe(kg)
    write(kg, query, vectors=vectors.tolist(), kinds=kinds)
    config = publish._index_config(kg._database, vectors.shape[1]) | {"vector.hnsw.m": links_each}
    query = f"CREATE VECTOR INDEX {name} FOR (n:Entity) ON n.{name} OPTIONS $options"
    write(kg, query, options={"indexConfig": config})
    kg._database.await_index(name)
    served = RunPointer(run, "", "rotate", len(vectors), 0, name, vectors.shape[1])
    space = Space("made", Selection(), served, previous=None, generation=1)
    found = search.nearest(
        kg._database, space, kg.find("0"), top=10, kind=None, compounds=Selection()
    )
    exact = [str(row) for row in np.argsort(-vectors @ vectors[0]) if kinds[row] != "Value"]
    return list(found["id"]), exact[1:11]


def test_a_small_kind_is_found_where_the_index_misses_it(kg, monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(1000, 32))
    monkeypatch.setattr(search, "CANDIDATES", 1)
    found, exact = nearest_to_the_first(kg, vectors, ["Disease"] * 1000, links_each=2)
    assert found == exact
    monkeypatch.setattr(search, "_SMALL_KIND", 999)
    found, exact = nearest_to_the_first(kg, vectors, ["Disease"] * 1000, links_each=2)
    assert found != exact


def test_a_crowd_of_hidden_values_hides_no_other_kind(kg):
    vectors = np.random.default_rng(0).normal(size=(400, 32))
    vectors[100:] = vectors[0] + vectors[100:] / 10
    kinds = ["Disease", "Protein"] * 50 + ["Value"] * 300
    found, exact = nearest_to_the_first(kg, vectors, kinds, links_each=32)
    assert found == exact


def test_compound_filters(demo):
    in_saliva = {"Cortisol", "Progesterone", "Testosterone", "Estradiol"}
    assert (
        set(demo.similar("glucose", biospecimen="saliva", status="detected")["name"]) == in_saliva
    )
    assert len(demo.similar("glucose", biospecimen="CSF")) == 7
    assert demo.similar("glucose", status="predicted").empty
    with pytest.raises(medkg.NotFoundError, match=r"unknown biospecimen 'blod'.*Blood"):
        demo.similar("glucose", biospecimen="blod")


def test_a_new_compound_lands_among_its_kind(demo):
    lauric = "CCCCCCCCCCCC(=O)O"
    assert demo.similar(smiles=lauric)["name"][0] in {
        "Myristic acid",
        "Palmitic acid",
        "Stearic acid",
    }
    assert demo.similar(text="A five-carbon sugar from wood.", kind="Metabolite")["name"][
        0
    ] in SUGARS | {"D-Glucose"}
    predicted = demo.predict(relation="has_class", smiles=lauric, top=1)
    assert predicted["name"][0] == "Fatty Acyls"
    assert re.fullmatch("resembles .* acid -HAS_CLASS-> Fatty Acyls", predicted["paths"][0][0])
    with pytest.raises(medkg.InputError, match="not valid SMILES"):
        demo.similar(smiles="C is a gas")


def test_predictions_are_new_of_the_right_kind_and_supported(demo):
    known = facts(demo)
    tails = demo.predict("fructose", "Has Disease", top=100)
    assert set(tails["kind"]) == {"Disease"}
    assert len(tails) == len({t for _, relation, t in known if relation == "HAS_DISEASE"}) - 1
    assert "disease:hereditaryfructoseintolerance" not in set(tails["id"])
    assert tails["score"].is_monotonic_decreasing
    assert tails["paths"][0][-1].startswith("D-Fructose -")
    assert tails["paths"][0][-1].endswith(f"-HAS_DISEASE-> {tails['name'][0]}")
    heads = demo.predict("gout", "has_disease", top=4)
    assert set(heads["name"]) >= {"Xanthine", "Hypoxanthine"}
    with pytest.raises(medkg.InputError, match="runs from Metabolite to Disease"):
        demo.predict("liver", "has_disease")


def test_threads_share_one_graph(demo):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: list(demo.similar("leucine")["id"]), range(32)))
    assert results == [results[0]] * 32


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Note)",
        "MATCH (n) DETACH DELETE n",
        "DROP INDEX medkg_names",
        "SHOW USERS",
        "SHOW SETTINGS",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
        "CALL db.clearQueryCaches()",
        "CALL () { LOAD CSV FROM 'file:///none.csv' AS row RETURN row } RETURN row",
    ],
)
def test_cypher_only_reads(demo, query):
    with pytest.raises(medkg.InputError, match="read-only"):
        demo.cypher(query)


def test_cypher_values_survive_the_command_line(demo, cli):
    query = "UNWIND [9007199254740993, null] AS n RETURN n, $text AS text, $list AS list, date('2020-01-02') AS d"
    _, output, _ = cli("cypher", query, "--param", "text=007", "--param", "list:=[1]", "--json")
    assert json.loads(output) == [
        {"n": n, "text": "007", "list": [1], "d": "2020-01-02"} for n in (9007199254740993, None)
    ]
    _, output, _ = cli("cypher", "RETURN $x AS x", "--param", "x=[red]a\x1b[2J")
    assert output.splitlines()[-1] == "[red]a\ufffd[2J"
    assert (
        "medkg_embedding"
        not in cli("cypher", "MATCH p = (:Metabolite)-->() RETURN p LIMIT 1", "--json")[1]
    )
    assert len(demo.cypher("SHOW VECTOR INDEXES")) == 1


@pytest.mark.parametrize(
    "arguments",
    [("similar", "glucose"), ("similar", "--smiles", "CCO"), ("predict", "glucose", "has_pathway")],
)
def test_commands_print_rows(demo, cli, arguments):
    status, output, _ = cli(*arguments, "--top", 3, "--json")
    rows = json.loads(output)
    assert (status, len(rows)) == (0, 3)
    assert rows[0].keys() >= {"id", "name", "score"}
    assert rows[0]["name"] in cli(*arguments)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("similar",), "give either an entity"),
        (("similar", "glucose", "--top", "0"), "top must be"),
        (("similar", "glucose", "--top", "many"), "--top"),
        (("similar", "glucose", "--kind", "planet"), "unknown kind"),
        (("similar", "glucose", "--space", "other"), "there are: default"),
        (("predict", "glucose", "has_diseas"), "HAS_DISEASE"),
        (("cypher", "RETURN 1 +"), "line 1, column 11"),
        (("embed", "--model", "gpt"), "unknown model"),
        (("embed", "--device", "cuda:99"), "no such CUDA GPU"),
        (("embed", "--hops", "2"), "needs an entity"),
        (("embed", "--text-encoder", "no such model"), "cannot load the encoder 'no such model'"),
        (("ingest", "hmdb", "missing.xml"), "missing.xml: cannot be read"),
    ],
)
def test_a_users_error_is_one_line(demo, cli, arguments, message):
    status, output, errors = cli(*arguments)
    assert status in (1, 2)
    assert output == ""
    assert errors.splitlines()[-1].startswith("Error: ")
    assert message in errors.splitlines()[-1]


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from medkg.cli import run; run(['--help'])", {"pandas", "neo4j", "torch"}),
        ("from medkg.cli import run; assert not run(['similar', 'glucose'])", {"torch", "numba"}),
        ("import medkg.embeddings.evaluation", {"neo4j"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(demo, code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not unwanted & set(result.stdout.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("arguments", "status", "rows", "error_lines"),
    [
        (["predict", "glucose", "has_disease", "--top", 3, "--json"], 0, 3, 0),
        (["predict"], 2, 0, 1),
    ],
)
def test_a_process_ends_with_its_status_its_whole_output_and_no_noise(
    demo, arguments, status, rows, error_lines
):
    process = medkg_process(*arguments, PYTHONUNBUFFERED="")
    output, errors = process.communicate()
    assert process.returncode == status
    assert len(json.loads(output or "[]")) == rows
    assert len(errors.splitlines()) == error_lines


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("HMDB00122", "D-Glucose"),
        ("palmit", "Palmitic acid"),
        ("glucoze", "D-Glucose"),
        ('xqz: "(', None),
    ],
)
def test_search_by_id_prefix_or_typing_error(demo, text, first):
    found = list(demo.search(text, kind="metabolite")["name"])
    assert found[:1] == [first] * bool(first)


@pytest.mark.parametrize("facts_per_query", [0, 100], ids=["as a hub", "in one pass"])
def test_a_description_lists_each_fact_once_by_relation_and_side(
    kg, tmp_path, monkeypatch, facts_per_query
):
    monkeypatch.setattr(links, "_FACTS_PER_QUERY", facts_per_query)
    rows = [("m", "NEAR", "m"), ("m", "NEAR", "z"), ("a", "NEAR", "m"), ("b", "OWNS", "m")]
    kg.ingest.triples(table(tmp_path / "t.tsv", *rows[::-1]))
    write(kg, "MATCH (n:Entity {name: 'm'}) CREATE (n)-[:NEAR]->(:Note {id: 'mine'})")
    assert [(fact.head, fact.relation, fact.tail) for fact in kg.describe("m").facts] == rows


def test_a_description_counts_every_fact_and_lists_a_few(demo):
    page = demo.describe("blood", top=3)
    (count,) = demo.cypher("MATCH ({name: 'Blood'})<--(n) RETURN count(n) AS n")["n"]
    assert (list(page.relations["count"]), len(page.facts)) == ([count], 3)


@pytest.mark.parametrize("title", medkg.CYPHER_RECIPES)
def test_every_recipe_finds_something(demo, title):
    assert len(demo.cypher(medkg.CYPHER_RECIPES[title], {"id": "HMDB0000122", "space": "default"}))


def test_a_query_stops_at_its_time_limit(demo):
    endless = "UNWIND range(1, 1000000) AS i UNWIND range(1, 1000000) AS j RETURN sum(i * j)"
    with pytest.raises(medkg.InputError, match=r"limit of 0\.2 s"):
        demo.cypher(endless, time_limit=0.2)
