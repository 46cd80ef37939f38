import random

import pytest

import medkg
from medkg.ingest.writers import bolt
from tests.helpers import (
    export,
    facts,
    medkg_process,
    metabolite,
    node,
    snapshot,
    table,
    tag,
    wipe,
    write,
)

ONE, TWO = "HMDB0000001", "HMDB0000002"


@pytest.fixture
def load(kg, tmp_path):
    return lambda *records, **options: kg.ingest.hmdb(
        export(tmp_path / "x.xml", *records), **options
    )


def diseases(kg, accession=ONE):
    return {t[8:] for h, relation, t in facts(kg) if (h, relation) == (accession, "HAS_DISEASE")}


def unchanged(report):
    return not (report.added or report.changed or report.removed)


def test_dates_decide_what_replaces_what(kg, load):
    load(
        metabolite(1, 2020, ["a", "b"], description="first", smiles="C"), metabolite(2, 2020, ["b"])
    )

    older = load(metabolite(1, 2019, ["old"], description="older"))
    assert unchanged(older)
    assert older.skipped == {"records older than another of their accession": 1}

    load(metabolite(1, None, ["c"], description="undated", kegg_id="C1"))
    assert diseases(kg) == {"a", "b", "c"}
    assert (node(kg, ONE)["text"], node(kg, ONE)["kegg_id"]) == ("first", "C1")

    newer = load(metabolite(1, 2021, ["c", "d"], description="newer"))
    assert (diseases(kg), diseases(kg, TWO)) == ({"c", "d"}, {"b"})
    assert node(kg, ONE)["has_modality"] == ["text"]
    assert not {"smiles", "kegg_id"} & node(kg, ONE).keys()
    assert node(kg, "disease:a") is None
    assert newer.added == {"facts": 1, "entities": 1}
    assert newer.changed == {"entities": 1}
    assert newer.removed == {"facts": 2, "entities": 1}


def test_only_replace_removes_whole_records(kg, load):
    classes = tag(
        "taxonomy", tag("super_class", "Top"), tag("class", "Middle"), tag("sub_class", "Low")
    )
    load(metabolite(1, 2020, ["a"]), metabolite(2, 2020, ["b"], extra=classes))
    assert unchanged(load(metabolite(1, 2020, ["a"])))
    report = load(metabolite(1, 2010, ["c"]), replace=True)
    assert report.removed == {"entities": 6, "facts": 7}
    after = snapshot(kg)
    wipe(kg)
    load(metabolite(1, 2010, ["c"]))
    assert snapshot(kg) == after


def test_what_users_and_other_sources_added_survives(kg, load, tmp_path):
    synonym = tag("synonyms", tag("synonym", "Stale"))
    load(metabolite(1, 2020, ["a", "b", "noted"], extra=synonym), metabolite(2, 2020, ["a"]))
    kg.ingest.triples(table(tmp_path / "lab.tsv", (ONE, "has_disease", "disease:a")))
    write(
        kg,
        """MATCH (one {id: $one}), (two {id: $two}), (noted {id: 'disease:noted'})
        SET one.note = 'mine', one.kegg_id = 'mine', one.aliases = one.aliases + 'Pet', noted.note = 1
        CREATE (one)-[:HAS_DISEASE {why: 'mine'}]->(:Entity:Disease {id: 'disease:c', name: 'Mine'})
        CREATE (:Sample)-[:CONTAINS]->(two)""",
        one=ONE,
        two=TWO,
    )
    assert facts(kg)[ONE, "HAS_DISEASE", "disease:a"] == ["hmdb", "lab"]
    load(metabolite(1, 2021, ["c"]), replace=True)
    load(metabolite(1, 2022), replace=True)
    assert facts(kg) == {
        (ONE, "HAS_DISEASE", "disease:a"): ["lab"],
        (ONE, "HAS_DISEASE", "disease:c"): None,
    }
    assert node(kg, ONE).items() >= {"note": "mine", "kegg_id": "mine", "aliases": ["Pet"]}.items()
    assert node(kg, "disease:c") == {"id": "disease:c", "name": "Mine"}
    assert node(kg, "disease:b") is None
    assert node(kg, "disease:noted")["sources"] == node(kg, TWO)["sources"] == []


def test_a_merged_accession_follows_its_primary(kg, load, tmp_path):
    load(metabolite(1, 2018, ["a"]), metabolite(2, 2018, ["b"], smiles="N"))
    lab = table(tmp_path / "lab.tsv", (TWO, "binds", "x"), (ONE, "binds", "x"), ("y", "binds", TWO))
    kg.ingest.triples(lab)
    write(
        kg,
        "MATCH (n {id: $id}) SET n.note = 1, n:Starred CREATE (:Sample)-[:HAS {mg: 2}]->(n)",
        id=TWO,
    )

    report = load(metabolite(1, 2021, ["a"], secondary=[2]))
    assert report.removed["entities merged into a new accession"] == 1
    assert node(kg, TWO) is None
    assert kg.find(TWO).id == kg.find("hmdb00002").id == ONE
    assert facts(kg) == {
        (ONE, "HAS_DISEASE", "disease:a"): ["hmdb"],
        (ONE, "BINDS", "x"): ["lab"],
        ("y", "BINDS", ONE): ["lab"],
    }
    moved = "MATCH (:Sample)-[r:HAS]->(n:Starred) RETURN n.id, n.note, n.smiles, r.mg"
    assert write(kg, moved) == [[ONE, 1, None, 2]]

    assert unchanged(kg.ingest.triples(lab))
    assert unchanged(load(metabolite(2, 2018, ["b"])))
    load(metabolite(2, None, ["undated"]))
    assert diseases(kg) == {"a", "undated"}
    load(metabolite(2, 2023, ["split again"]))
    assert kg.find(TWO).id == TWO


def protein(date, *numbers):
    references = (
        tag("metabolite", tag("accession", f"HMDB{n:07}"), tag("name", "Stub")) for n in numbers
    )
    return tag(
        "protein",
        tag("update_date", f"{date}-01-01"),
        tag("name", "Kinase"),
        tag("uniprot_id", "P1"),
        tag("metabolite_associations", *references),
    )


def test_protein_and_metabolite_records_withdraw_only_their_own_claims(kg, load):
    link = tag(
        "protein_associations", tag("protein", tag("uniprot_id", "P1"), tag("gene_name", "K1"))
    )
    load(metabolite(1, 2020, extra=link), protein(2020, 1, 2))
    assert facts(kg)[ONE, "HAS_PROTEIN", "protein:P1"] == ["hmdb", "hmdb_proteins"]
    assert (node(kg, ONE)["name"], node(kg, "protein:P1")["name"]) == ("Compound 1", "Kinase")
    load(protein(2021))
    assert facts(kg) == {(ONE, "HAS_PROTEIN", "protein:P1"): ["hmdb"]}
    assert node(kg, TWO) is None


@pytest.mark.parametrize("seed", range(4))
def test_random_histories_follow_the_rules(kg, load, seed):
    draw, model = random.Random(seed), {}
    for _ in range(6):
        replace = draw.random() < 0.2
        records = {
            number: (
                draw.choice([None, 2019, 2020, 2021]),
                set(draw.sample("abcde", draw.randint(0, 3))),
            )
            for number in draw.sample(range(1, 6), 3)
        }
        model = {} if replace else model
        for number, (date, named) in records.items():
            stored_date, stored = model.get(number, (None, set()))
            if date is None:
                model[number] = (stored_date, stored | named)
            elif date >= (stored_date or 0):
                model[number] = (date, named)
        xml = [metabolite(number, date, sorted(named)) for number, (date, named) in records.items()]
        load(*xml, replace=replace)
        pairs = {(f"HMDB{n:07}", f"disease:{d}") for n, (_, named) in model.items() for d in named}
        assert {(head, tail) for head, _, tail in facts(kg)} == pairs
        assert len(snapshot(kg)[0]) == len(model) + len({tail for _, tail in pairs})
        assert unchanged(load(*xml, replace=replace))


def test_a_killed_load_blocks_embedding_until_it_is_run_again(kg, tmp_path):
    count = 2 * bolt._BATCH_FACTS
    big = table(tmp_path / "big.tsv", *((f"h{i % 500}", "r", f"t{i // 500}") for i in range(count)))
    process = medkg_process("ingest", "triples", big)
    next(line for line in process.stderr if line.startswith("Writing facts"))
    process.kill()
    process.communicate()
    kg.ingest.triples(table(tmp_path / "other.tsv", ("h0", "r", "t0")), source="big")
    (tmp_path / "b").mkdir()
    for source in (None, "big"):
        kg.ingest.triples(table(tmp_path / "b" / "big.tsv", ("h0", "r", "t0")), source=source)
    with pytest.raises(medkg.DatabaseError, match=r"incomplete.*big\.tsv"):
        kg.embed()
    assert 0 < kg.ingest.triples(big).added["facts"] < count
    assert kg.export.triples(tmp_path / "out.parquet") == count
    assert not any((kg.home / "staging").iterdir())


def test_a_merge_keeps_what_the_user_put_on_both_sides(kg, load):
    load(metabolite(1, 2018, ["a"]), metabolite(2, 2018, ["a", "b", "c"]))
    write(
        kg,
        """MATCH (one {id: $one})-[kept:HAS_DISEASE]->(a), (two {id: $two})-[twin:HAS_DISEASE]->(a),
              (two)-[lone:HAS_DISEASE]->({id: 'disease:b'})
        SET one.note = 'first', two.note = 'second', one.same = 1, two.same = 1, two.aliases = ['Pet'],
            kept.why = 'x', twin.why = 'y', twin.seen = true, lone.why = 'z'
        CREATE (s:Sample)-[:HAS {mg: 1}]->(one), (s)-[:HAS {mg: 2}]->(two)""",
        one=ONE,
        two=TWO,
    )
    load(metabolite(1, 2021, ["a"], secondary=[2]))
    merged = node(kg, ONE)
    assert (merged["note"], merged[f"note_{TWO}"], merged["same"]) == ("first", "second", 1)
    assert f"same_{TWO}" not in merged and kg.find("Pet").id == ONE
    assert dict(write(kg, "MATCH ()-[r:HAS_DISEASE]->(d) RETURN d.name, r {.*}")) == {
        "a": {"sources": ["hmdb"], "why": "x", f"why_{TWO}": "y", "seen": True},
        "b": {"why": "z"},
    }
    assert write(kg, "MATCH (:Sample)-[r]->() RETURN r.mg ORDER BY r.mg") == [[1], [2]]


def test_hmdb_corrections_reach_undated_records_and_mentioned_entities(kg, load):
    def pathway(name):
        return tag("pathways", tag("pathway", tag("name", name), tag("smpdb_id", "SMP00001")))

    load(metabolite(1, name="Glucoze"), metabolite(2, 2020, extra=pathway("Glycolisis")))
    load(metabolite(1, name="Glucose"), metabolite(2, 2021, extra=pathway("Glycolysis")))
    load(metabolite(2, 2019, extra=pathway("Outdated")))
    assert [node(kg, key)["name"] for key in (ONE, "pathway:SMP0000001")] == [
        "Glucose",
        "Glycolysis",
    ]
