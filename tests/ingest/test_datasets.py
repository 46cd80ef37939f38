"""Several datasets of triples in one graph, and corrections to each."""

import pytest

import medkg
from tests.helpers import facts, node, snapshot, table, wipe, write


@pytest.fixture
def dataset(tmp_path):
    def write_files(folder, triples, *entities):
        (tmp_path / folder).mkdir(exist_ok=True)
        files = {"path": table(tmp_path / folder / "train.tsv", *triples)}
        if entities:
            files["entities"] = table(tmp_path / folder / "nodes.tsv", *entities)
        return files

    return write_files


def test_files_of_one_name_are_different_sources(kg, dataset):
    kg.ingest.triples(**dataset("a", [("x", "r", "y"), ("x", "r", "z")]))
    report = kg.ingest.triples(**dataset("b", [("p", "r", "q")]), replace=True)
    assert report.sources == ["b/train"] and "--source 'train'" in report.notes[0]
    kg.ingest.triples(**dataset("b", [("p", "r", "s")]), replace=True)
    kg.ingest.triples(**dataset("a", [("x", "r", "w")]), replace=True)
    assert facts(kg) == {("x", "R", "w"): ["train"], ("p", "R", "s"): ["b/train"]}


def test_a_moved_file_stays_its_source_and_a_copy_must_say(kg, dataset):
    rows = [("x", "r", tail) for tail in "abc"]
    first = dataset("a", rows)
    kg.ingest.triples(**first)
    with pytest.raises(medkg.InputError, match=r"much like .*a/train\.tsv.*--source"):
        kg.ingest.triples(**dataset("b", rows[:2]), replace=True)
    first["path"].unlink()
    assert kg.ingest.triples(**dataset("b", rows[:2]), replace=True).sources == ["train"]
    assert len(facts(kg)) == 2

    kg.ingest.triples(**dataset("c", [("p", "r", "q")]), source="train")
    with pytest.raises(medkg.InputError, match=r"also holds the facts of .*c/train\.tsv"):
        kg.ingest.triples(**dataset("b", rows[:1]), replace=True)


def test_a_source_of_an_earlier_release_is_known_by_its_facts(kg, dataset):
    rows = [("x", "r", tail) for tail in "abc"]
    kg.ingest.triples(**dataset("a", rows))
    write(kg, "MATCH (s:Source) REMOVE s.files")
    assert kg.ingest.triples(**dataset("b", [("p", "r", "q")]), replace=True).sources == ["b/train"]
    assert kg.ingest.triples(**dataset("a", rows[:2]), replace=True).sources == ["train"]
    assert len(facts(kg)) == 3


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([("id", "name"), (1, "EGFR"), (2, "ATP")], "'1' is 'EGFR' here, and 'Aspirin' in"),
        ([("id", "kind"), (2, "Protein")], "'2' is a Protein here, and a Disease in"),
        ([], "nothing shows that the id '1' means the same"),
    ],
)
def test_datasets_that_number_their_entities_do_not_fuse(kg, dataset, entities, message):
    named = [("id", "name", "kind"), (1, "Aspirin", "Metabolite"), (2, "Pain", "Disease")]
    kg.ingest.triples(**dataset("a", [(1, "treats", 2)], *named))
    before, other = (
        snapshot(kg),
        dataset("b", [(1, "binds", 2), ("HMDB0000001", "binds", 2)], *entities),
    )
    with pytest.raises(medkg.InputError, match=f"{message}.*--prefix"):
        kg.ingest.triples(**other)
    assert snapshot(kg) == before and list(kg.sources()["name"]) == ["train"]
    kg.ingest.triples(**other, prefix="b")
    assert facts(kg).keys() == {
        ("1", "TREATS", "2"),
        ("b:1", "BINDS", "b:2"),
        ("HMDB0000001", "BINDS", "b:2"),
    }
    kg.ingest.triples(**other, source="joined", shared_ids=True)
    assert ("1", "BINDS", "2") in facts(kg) and vars(kg.find("2")) == {
        "id": "2",
        "name": "Pain",
        "kind": "Disease",
    }


def test_datasets_that_agree_are_joined(kg, dataset):
    kg.ingest.triples(
        **dataset(
            "a",
            [(1, "treats", 2)],
            ("id", "name", "aliases"),
            (1, "Aspirin", "ASA"),
            (2, "Pain", ""),
        )
    )
    kg.ingest.triples(**dataset("b", [(1, "eases", 2)], ("id", "name"), (1, "asa"), (2, "PAIN")))
    assert facts(kg).keys() == {("1", "TREATS", "2"), ("1", "EASES", "2")}


@pytest.mark.parametrize("replace", [False, True])
def test_a_reload_takes_its_corrections(kg, dataset, replace):
    header, rows = ("id", "name", "kind", "smiles", "text", "aliases"), [("d", "treats", "p")]
    right = ("d", "Aspirin", "Metabolite", "CCO", "A drug.", "ASA")
    kg.ingest.triples(**dataset("a", rows, header, right))
    expected = snapshot(kg)
    wipe(kg)
    kg.ingest.triples(**dataset("a", rows, header, ("d", "Asprin", "Gene", "CC", "A drog.", "SAS")))
    report = kg.ingest.triples(**dataset("a", rows, header, right), replace=replace)
    assert (report.changed, report.skipped, snapshot(kg)) == ({"entities": 1}, {}, expected)


def test_each_source_corrects_only_what_it_set(kg, dataset):
    rows = [("d", "treats", "p")]
    kg.ingest.triples(**dataset("a", rows, ("id", "name"), ("d", "Aspirin")))
    write(kg, "MATCH (n:Entity {id: 'd'}) SET n.smiles = 'mine'")
    for kind, text in (("Gene", "A drog."), ("Metabolite", "A drug.")):
        header = ("id", "kind", "text", "smiles")
        kg.ingest.triples(**dataset("b", rows, header, ("d", kind, text, "CC")), source="b")
    assert node(kg, "d").items() >= {"name": "Aspirin", "text": "A drug.", "smiles": "mine"}.items()
    assert kg.counts() == {"Metabolite": 1, "Concept": 1}


def test_replacing_the_facts_alone_keeps_the_descriptions(kg, dataset):
    entities = [("id", "name", "kind", "text"), ("d", "Aspirin", "Metabolite", "A drug.")]
    kg.ingest.triples(**dataset("a", [("d", "treats", "p"), ("d", "treats", "q")], *entities))
    described = node(kg, "d")
    kg.ingest.triples(**dataset("a", [("d", "treats", "p")]), replace=True)
    assert (node(kg, "d"), kg.find("d").kind, node(kg, "q")) == (described, "Metabolite", None)


def test_an_export_loads_back_as_itself(kg, cli, tmp_path):
    rows = [("+ctl", "r", "-1"), ("=x", "r", "5'-AMP"), ("@home", "r", "-OH")]
    kg.ingest.triples(table(tmp_path / "t.tsv", *rows))
    expected = facts(kg).keys()
    kg.export.triples(tmp_path / "out.tsv")
    wipe(kg)
    assert cli("ingest", "triples", tmp_path / "out.tsv")[0] == 0
    assert facts(kg).keys() == expected
