"""Real exports, checked against counts that share no code with the reader."""

import json
import re
from collections import Counter

import pytest

from benchmarks.xml_counts import count_graph, count_xml
from tests.helpers import facts, node, write

FILES = ["older_export.xml", "v3_concatenated.xml", "v3_single_record.xml", "v5_single_record.xml"]


@pytest.mark.parametrize("name", FILES)
def test_every_layout_loads_whole(kg, data, name):
    path = data / "hmdb_xml" / name
    kg.ingest.hmdb(path)
    assert count_graph(kg) == count_xml(path)
    masses = (
        "MATCH (m:Metabolite) RETURN DISTINCT m.monoisotopic_mass > 0, m.status, size(m.inchikey)"
    )
    assert write(kg, masses) == [[True, "quantified", 27]]


def test_the_newest_of_several_versions_wins(kg, data):
    report = kg.ingest.hmdb(*(data / "hmdb_xml" / name for name in FILES[:3]))
    assert report.skipped["records older than another of their accession"] == 4
    assert count_graph(kg) == count_xml(data / "hmdb_xml" / "older_export.xml")


def test_a_protein_record(kg, data):
    assert kg.ingest.hmdb(data / "hmdb_xml" / "v5_protein.xml").sources == ["hmdb_proteins"]
    assert Counter(relation for _, relation, _ in facts(kg)) == {
        "HAS_PROTEIN": 28,
        "HAS_GO_TERM": len({
            re.sub(r"\W", "", name.lower())
            for name in re.findall("<description>(.*?)<", (data / "hmdb_xml" / "v5_protein.xml").read_text())
        }),
        "HAS_PATHWAY": 3,
        "HAS_CELLULAR_LOCATION": 3,
        "HAS_GENE": 1,
    }  # fmt: skip
    assert node(kg, "protein:P21589")["has_modality"] == ["text"]


def test_sweat_and_slake(kg, data):
    sweat = data / "hmdb_xml" / "sweat_metabolites.zip"
    report = kg.ingest.hmdb(sweat)
    assert count_graph(kg) == count_xml(sweat)
    assert (
        report.skipped["concentrations with a damaged value"]
        < 0.02 * report.added["concentrations"]
    )
    assert ("HMDB0000159", "UPREGULATED_IN", "disease:phenylketonuria") in facts(kg)
    again = kg.ingest.hmdb(sweat)
    assert not (again.added or again.changed or again.removed)

    kg.ingest.slake(data / "slake")
    images = set(kg.cypher("MATCH (n:Image) RETURN n.name + '/source.jpg' AS name")["name"])
    assert len(images) == 450
    for split in ("validate", "test"):
        questions = json.loads((data / "slake" / f"{split}.json").read_bytes())
        assert not images & {q["img_name"] for q in questions if q["q_lang"] == "en"}
    joined = "MATCH (m:Metabolite)-[:HAS_DISEASE]->(d)-[:HAS_SYMPTOM]->() RETURN count(DISTINCT d)"
    assert write(kg, joined)[0][0] > 5
    translated = "MATCH (:Entity {language: 'zh'})-[:THE_SAME_AS]->(n {name: 'Lung'}) RETURN n.id"
    assert write(kg, translated) == [["organ:lung"]]
