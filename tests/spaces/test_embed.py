import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medkg
from medkg.demo import SAMPLE
from medkg.embeddings.data import subgraph
from medkg.embeddings.data.subgraph import Subgraph
from medkg.spaces.store.registry import find_space
from medkg.spaces.store.runs import Run
from tests.helpers import facts, grouped_triples, table, wipe, write

QUICK = medkg.Recipe(model="rotate", dimension=32, epochs=5)
NEIGHBOURS = """
MATCH (s:EmbeddingSpace {name: 'default'}), (n:Entity {id: $id})
CALL db.index.vector.queryNodes(s.index, 200, n[s.property]) YIELD node, score
RETURN node.name, score LIMIT 10
"""


def generations(kg):
    indexes = {name for (name,) in write(kg, "SHOW VECTOR INDEXES YIELD name")}
    keys = "MATCH (n) UNWIND keys(n) AS key WITH key WHERE key STARTS WITH 'medkg_' RETURN DISTINCT key"
    assert indexes == {key for (key,) in write(kg, keys)}
    return {name.removeprefix("medkg_embedding_") for name in indexes}


def test_held_out_facts_are_learned_and_a_seed_repeats(kg, cli, tmp_path):
    triples = grouped_triples()
    vectors = []
    for rows in (triples, triples[::-1]):
        wipe(kg)
        kg.ingest.triples(table(tmp_path / "t.tsv", *rows))
        report = json.loads(cli("embed", "--dimension", 32, "--json")[1])
        assert report["mrr"] > 0.55  # chance is 0.02, and about 0.75 the best possible
        assert 5 < report["held_out_facts"] < 35
        vectors.append(Run(kg.home, find_space(kg._database, "default")).vectors)
    assert vectors[0].equal(vectors[1])


def test_readers_never_miss_a_space_while_generations_turn_over(kg):
    kg.ingest.hmdb(SAMPLE)
    runs, counts, finished = [kg.embed(recipe=QUICK).run], [], threading.Event()

    def read():
        while not finished.is_set():
            try:
                counts.append(len(kg.cypher(NEIGHBOURS, {"id": "HMDB0000122"})))
            except medkg.MedkgError as error:
                counts.append(error)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        runs += [kg.embed(recipe=replace(QUICK, dimension=size)).run for size in (16, 8)]
    finally:
        finished.set()
        reader.join()
    assert set(counts) == {10}
    assert generations(kg) == set(runs[1:])
    assert [(kg.home / "runs" / run).exists() for run in runs] == [False, True, True]
    assert kg.spaces.list()[["name", "generation", "dimension"]].values.tolist() == [
        ["default", 3, 8]
    ]
    kg.spaces.drop("default")
    assert generations(kg) == set()


def test_a_failed_run_publishes_nothing_and_its_remains_are_cleared(kg):
    kg.ingest.hmdb(SAMPLE)
    first = kg.embed(recipe=QUICK).run
    with pytest.raises(medkg.TrainingError, match="not finite"):
        kg.embed(recipe=replace(QUICK, learning_rate=1e30))

    def interrupt(step, *_):
        if step == "Building the vector index":
            raise KeyboardInterrupt

    with medkg.connect(progress=interrupt) as other, pytest.raises(KeyboardInterrupt):
        other.embed(recipe=QUICK)
    assert find_space(kg._database, "default").run == first
    assert {first, kg.embed(recipe=QUICK).run} == generations(kg)


def test_a_part_gets_a_space_of_its_own(kg, tmp_path):
    kg.ingest.hmdb(SAMPLE)
    kg.ingest.triples(table(tmp_path / "lab.tsv", ("HMDB0000122", "binds", "x")))
    stored = facts(kg)
    whole = kg.embed(recipe=QUICK)
    assert whole.facts == len(stored)

    near = kg.embed(around="glucose", hops=1, recipe=QUICK)
    assert near.entities == 1 + len({t for h, _, t in stored if h == "HMDB0000122"})
    with pytest.raises(medkg.NotFoundError, match="no vector in the space"):
        kg.similar("leucine", space=near.space)
    assert kg.embed(source="lab", recipe=QUICK).facts == 1
    diseases = kg.embed("illness", relation="has_disease", recipe=QUICK)
    assert diseases.facts == sum(relation == "HAS_DISEASE" for _, relation, _ in stored)
    assert kg.embed("illness", recipe=QUICK).facts == diseases.facts
    saliva = kg.embed(biospecimen="saliva", status="detected", recipe=QUICK)
    assert len(kg.similar("cortisol", kind="metabolite", space=saliva.space)) == 3

    blind = kg.embed(without="diabetes mellitus", recipe=QUICK)
    assert (
        blind.facts == sum("disease:diabetesmellitus" not in fact for fact in stored) < whole.facts
    )

    for name in ("default", "illness"):
        with pytest.raises(medkg.InputError, match="a name of its own"):
            kg.embed(name, around="glucose", recipe=QUICK)
    with pytest.raises(medkg.InputError, match="holds no facts"):
        kg.embed(source="lab", relation="has_disease")
    assert find_space(kg._database, "default").run == whole.run


def test_tiny_graphs_train_and_content_alone_places_an_entity(kg, tmp_path):
    with pytest.raises(medkg.InputError, match="the graph is empty"):
        kg.embed()
    entities = [("id", "smiles"), ("a", "CCO"), ("loose", "CCO"), ("broken", "C(("), ("bare", "")]
    kg.ingest.triples(
        table(tmp_path / "t.tsv", ("a", "r", "b")), entities=table(tmp_path / "e.tsv", *entities)
    )
    write(
        kg, "MATCH (b {id: 'b'}) CREATE (b)-[:MINE]->(:Entity {id: 'own'}), (b)-[:NO_FACT]->(:Note)"
    )
    report = kg.embed()
    assert (report.entities, report.facts, report.mrr, report.unreadable) == (
        4,
        2,
        None,
        {"smiles": 1},
    )
    assert set(kg.similar("loose")["id"]) == {"a", "b", "own"}
    write(kg, "MATCH (a {id: 'a'}), (b {id: 'b'}) CREATE (a)-[:R]->(a) DETACH DELETE b")
    assert set(kg.predict("loose", "r")["id"]) == {"a", "own"}


def test_a_missing_or_altered_run_is_refused(kg):
    kg.ingest.hmdb(SAMPLE)
    weights = kg.home / "runs" / kg.embed(recipe=QUICK).run / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"!")
    with pytest.raises(medkg.DatabaseError, match="differs from the one that was published"):
        kg.predict("glucose", "has_disease")
    weights.unlink()
    with pytest.raises(medkg.DatabaseError, match="is missing"):
        kg.predict("glucose", "has_disease")
    assert len(kg.similar("glucose")) == 10


def random_graph(seed, size=60, count=3000):
    random = np.random.default_rng(seed)
    twins = [(0, 2, 1), (1, 2, 2), (10, 2, 11)]
    triples = np.concatenate([random.integers(0, (size, 2, size), (count, 3)), twins])
    return Subgraph(
        [f"{seed}-{i}" for i in range(size)], ["A", "B", "THE_SAME_AS"], np.unique(triples, axis=0)
    )


@given(st.integers(0, 10_000), st.sampled_from([40, 3000]))
def test_a_split_keeps_inverses_and_twins_together_and_strands_nobody(seed, count):
    graph = random_graph(seed, count=count)
    parts = graph.split()
    assert sum(map(len, parts)) == len(graph.triples)
    twin = {1: 0, 2: 0, 11: 10}
    pairs = [
        {frozenset((twin.get(h, h), twin.get(t, t))) for h, r, t in part.tolist() if r != 2}
        for part in parts
    ]
    assert len(set.union(*pairs)) == sum(map(len, pairs))
    assert set(parts[0][:, ::2].flat) == set(graph.triples[:, ::2].flat)


def test_the_gate_depends_on_ids_alone_and_is_capped(monkeypatch):
    def gate(graph):
        return {(graph.ids[h], graph.relations[r], graph.ids[t]) for h, r, t in graph.split()[2]}

    graph = random_graph(0, size=300, count=30_000)
    whole = gate(graph)
    assert 200 < len(whole) < 350
    assert gate(graph.induced(np.arange(300)[::-1].copy())) == whole
    assert gate(graph.induced(np.arange(200))) < whole
    monkeypatch.setattr(subgraph, "GATE_FACTS", 50)
    assert 45 < len(gate(graph)) <= 50
    assert gate(graph) < whole


def test_a_hubs_fan_out_is_capped(monkeypatch):
    monkeypatch.setattr(subgraph, "FAN_OUT", 5)
    star = Subgraph([str(i) for i in range(30)], ["R"], np.array([(i, 0, 0) for i in range(1, 30)]))
    assert star.around([7], 1)[0].ids == ["0", "7"]
    part, capped = star.around([7], 9)
    assert (len(part.ids), capped) in ((6, 1), (7, 1))
