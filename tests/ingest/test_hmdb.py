import gzip
import zipfile

import pytest

import medkg
from medkg.demo import SAMPLE
from medkg.ingest import loading
from medkg.ingest.readers.hmdb import stream
from tests.helpers import export, facts, metabolite, node, snapshot, tag, wipe, write


def zipped(path, name, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return path


def test_every_packaging_gives_the_same_graph(kg, tmp_path):
    text = SAMPLE.read_text()
    records = [
        f"<metabolite>{part.partition('</hmdb>')[0]}" for part in text.split("<metabolite>")[1:]
    ]
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    zipped(tmp_path / "b.zip", "inner/x.XML", text)
    (tmp_path / "c.xml").write_text("".join(f'\ufeff<?xml version="1.0"?>\n{r}' for r in records))
    (tmp_path / "d.xml").write_text(text.replace("UTF-8", "UTF-16"), encoding="utf-16")
    (tmp_path / "e").mkdir()
    for number, record in enumerate(records):
        (tmp_path / "e" / f"{number}.xml").write_text(record)
    assert kg.ingest.hmdb(SAMPLE).records == len(records) == 46
    expected = snapshot(kg)
    for path in sorted(tmp_path.iterdir()):
        wipe(kg)
        kg.ingest.hmdb(path)
        assert snapshot(kg) == expected, path


def test_what_a_record_becomes(kg):
    kg.ingest.hmdb(SAMPLE)
    glucose = node(kg, "HMDB0000122")
    assert glucose["name"] == "D-Glucose"
    assert glucose["has_modality"] == ["smiles", "text"]
    assert glucose["aliases"] == ["Glucose", "Dextrose", "HMDB00122"]
    assert glucose["average_mass"] == 180.16
    assert (
        facts(kg).items()
        >= {
            ("HMDB0000122", "HAS_DISEASE", "disease:diabetesmellitus"): ["hmdb"],
            ("HMDB0000122", "HAS_PROTEIN", "protein:P35557"): ["hmdb"],
            ("HMDB0000122", "HAS_ROLE", "ontology_term:nutrient"): ["hmdb"],
            ("ontology_term:nutrient", "SUBCLASS_OF", "ontology_term:role"): ["hmdb"],
            (
                "chemical_class:fattyacyls",
                "SUBCLASS_OF",
                "chemical_class:lipidsandlipidlikemolecules",
            ): ["hmdb"],
        }.items()
    )
    assert write(kg, "MATCH (n:Entity) RETURN DISTINCT size(labels(n))") == [[2]]


def test_compounds_are_linked_by_inchikey_and_never_by_name(kg, tmp_path):
    key = "WQZGKKKJIJFFOK-GASJEMHNSA-N"
    kg.ingest.hmdb(
        export(
            tmp_path / "x.xml",
            metabolite(1, name="Same", inchikey=key, diseases=["Crohn's disease"]),
            metabolite(
                2, name="Same", inchikey=key[:14] + "-UHFFFAOYSA-N", diseases=["crohns Disease"]
            ),
            metabolite(3, name="Other", inchikey=f"InChIKey={key}"),
        )
    )
    assert facts(kg) == {
        ("HMDB0000001", "HAS_DISEASE", "disease:crohnsdisease"): ["hmdb"],
        ("HMDB0000002", "HAS_DISEASE", "disease:crohnsdisease"): ["hmdb"],
        ("HMDB0000003", "THE_SAME_AS", "HMDB0000001"): ["medkg"],
    }
    with pytest.raises(medkg.AmbiguousNameError, match=r"HMDB0000001.*HMDB0000002"):
        kg.find("same")


def test_per_lipid_pathways_form_families(kg, tmp_path):
    names = {
        "SMP00001": "Cardiolipin Biosynthesis CL(i-13:0/18:1(9Z)/a-15:0/i-17:0)",
        "SMP0000002": "Cardiolipin Biosynthesis CL(9D3/9D3)",
        "SMP00003": "Ornithine Transcarbamylase Deficiency (OTC Deficiency)",
    }
    pathways = (
        tag("pathway", tag("name", name), tag("smpdb_id", key)) for key, name in names.items()
    )
    kg.ingest.hmdb(export(tmp_path / "x.xml", metabolite(1, extra=tag("pathways", *pathways))))
    assert {(h, t) for h, relation, t in facts(kg) if relation == "IN_FAMILY"} == {
        ("pathway:SMP0000001", "pathway_family:cardiolipinbiosynthesis"),
        ("pathway:SMP0000002", "pathway_family:cardiolipinbiosynthesis"),
    }


BOMB = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
WHOLE = SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no HMDB records"),
        (b"<hmdb/>", "holds no HMDB records"),
        (b"<!DOCTYPE html>\n<html><body>Sign in<br></body></html>", "HTML page"),
        (b"id,name\n1,glucose\n", "not XML"),
        (b"<drugbank><drug/></drugbank>", "its root is <drugbank>"),
        (WHOLE[:-3000], r"line \d+: broken or truncated XML"),
        (gzip.compress(WHOLE)[:-50], "truncated"),
        (b"PK\x03\x04" + WHOLE[:99], "truncated"),
        (b"<hmdb>\n<metabolite><name>x</name></metabolite></hmdb>", "line 2: .*needs an accession"),
        (metabolite(1, update_date="yesterday").encode(), "'yesterday' is not a date"),
        (f'<!DOCTYPE hmdb [<!ENTITY e0 "x">{BOMB}]><hmdb>&e9;</hmdb>'.encode(), "XML entities"),
        (b'<!DOCTYPE hmdb [<!ENTITY x SYSTEM "good.xml">]><hmdb>&x;</hmdb>', "XML entities"),
        (metabolite(1, description="x" * (3 << 20)).encode(), "over the limit of 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_changes_nothing(
    kg, cli, tmp_path, monkeypatch, content, message
):
    monkeypatch.setattr(stream, "MAX_RECORD_BYTES", 1 << 20)
    good = export(tmp_path / "good.xml", metabolite(1, diseases=["Gout"]))
    (tmp_path / "bad.zip").write_bytes(content)
    with pytest.raises(medkg.InputError, match=f"bad.zip.*{message}"):
        kg.ingest.hmdb(good, tmp_path / "bad.zip")
    status, output, errors = cli("ingest", "hmdb", tmp_path / "bad.zip")
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert write(kg, "MATCH (n) RETURN n") == []
    assert not any((kg.home / "staging").iterdir())


def test_the_importer_gives_the_same_graph_as_bolt(kg, own_home, tmp_path, monkeypatch):
    levels = [
        tag(f"{kind}_concentrations", tag("concentration", tag("biospecimen", "Blood"),
            tag("concentration_value", value), tag("concentration_units", "uM"), patient))
        for kind, value, patient in (
            ("normal", "0.1 +/- 0.03", ""), ("abnormal", "7", tag("patient_information", "Gout")),
        )
    ]  # fmt: skip
    awkward = metabolite(
        1,
        2020,
        ['a "b"; c,\\'],
        description='two\nlines, \\"quoted" 肺' + "x" * (5 << 20),
        extra="".join(levels),
    )
    files = SAMPLE, export(tmp_path / "x.xml", awkward)
    by_bolt = kg.ingest.hmdb(*files)
    monkeypatch.setattr(loading, "BULK_FACTS", 1)
    imported = own_home.ingest.hmdb(*files)
    assert (by_bolt.method, imported.method) == ("bolt", "importer")
    assert imported.added == by_bolt.added
    assert snapshot(own_home) == snapshot(kg)
    assert own_home.find("dextrose").id == "HMDB0000122"
    again = own_home.ingest.hmdb(*files)
    assert (again.method, again.added, again.changed, again.removed) == ("bolt", {}, {}, {})


def test_the_importer_never_replaces_what_a_user_made(kg, monkeypatch):
    monkeypatch.setattr(loading, "BULK_FACTS", 1)
    write(kg, "CREATE (:Note)")
    assert kg.ingest.hmdb(SAMPLE).method == "bolt"
    assert write(kg, "MATCH (n:Note) RETURN count(n)") == [[1]]


@pytest.mark.parametrize(
    "filler", ["<a/>" * 2_100_000, '<a b="" c="" d="" e=""/>' * 450_000], ids=["tags", "attributes"]
)
def test_a_record_of_millions_of_empty_elements_is_refused(kg, tmp_path, filler):
    with pytest.raises(medkg.InputError, match="limit of 2,000,000 tags and attributes"):
        kg.ingest.hmdb(export(tmp_path / "x.xml", metabolite(1, extra=filler)))
