import json

import numpy as np
import pytest
from PIL import Image

import medkg
from medkg.io.images import read_image
from tests.helpers import export, facts, metabolite, node, snapshot, table, tag


def test_awkward_labels_are_only_text(kg, cli, tmp_path):
    relation = "a`]->() DETACH DELETE n //\\u0060{x}"
    rows = [
        ("nan", relation, "007"),
        ("NA", relation, 'O\'Neil "$x" {y}'),
        ("None", "Has Part", "nan"),
    ]
    report = kg.ingest.triples(table(tmp_path / "odd.tsv", *rows), header=False)
    assert report.added == {"entities": 5, "facts": 3}
    stored = "A`]->()_DETACH_DELETE_N_//\\U0060{X}"
    assert set(facts(kg)) == {
        ("nan", stored, "007"),
        ("NA", stored, rows[1][2]),
        ("None", "HAS_PART", "nan"),
    }
    assert kg.find('o\'neil "$X" {y}').id == rows[1][2]
    assert kg.embed(relation=relation, time_limit=1).facts == 2


def test_ids_are_kept_as_given_and_look_alikes_reported(kg, tmp_path):
    report = kg.ingest.triples(table(tmp_path / "t.tsv", ("Tp53", "is like", "TP53")))
    assert set(facts(kg)) == {("Tp53", "IS_LIKE", "TP53")}
    assert report.skipped == {
        "merges of ids that differ in case or symbols, like 'Tp53' and 'TP53'": 1
    }


def test_an_entities_table_carries_modalities(kg, tmp_path):
    Image.new("L", (8, 8), 90).save(tmp_path / "scan.png")
    triples = table(
        tmp_path / "lab.csv",
        ("c1", "treats", "disease:gout"),
        ("i1", "shows", "disease:gout"),
        separator=",",
    )
    kg.ingest.triples(triples, header=False)
    entities = table(
        tmp_path / "entities.csv",
        ("ID", "Name", "Kind", "SMILES", "Description", "Image", "Aliases", "Price"),
        ("c1", "Drug", "metabolite", "CCO", "A drug.", "", "one|two", "3"),
        ("i1", "", "Image", "", "", "scan.png", "", ""),
        separator=";",
    )
    report = kg.ingest.triples(triples, entities=entities, header=False)
    assert report.skipped == {"cells of column 'Price' in entities.csv": 2}
    assert vars(kg.find("two")) == {"id": "c1", "name": "Drug", "kind": "Metabolite"}
    assert vars(kg.find("gout")) == {"id": "disease:gout", "name": "gout", "kind": "Disease"}
    assert node(kg, "c1")["has_modality"] == ["smiles", "text"]
    stored = kg.home / "images" / node(kg, "i1")["image"]
    assert stored.read_bytes() == (tmp_path / "scan.png").read_bytes()
    assert kg.embed(time_limit=2).modalities == {"smiles": 1, "text": 1, "image": 1}

    entities.write_text("id,text\nc1,Corrected.\n")
    kg.ingest.triples(triples, entities=entities, header=False, replace=True)
    assert (node(kg, "c1")["text"], node(kg, "c1")["has_modality"]) == ("Corrected.", ["text"])

    before = snapshot(kg)
    entities.write_text("id,image\nc2,\nc3,lab.csv\n")
    with pytest.raises(medkg.InputError, match=r"entities.csv, line 3: .*not a readable"):
        kg.ingest.triples(triples, entities=entities, header=False)
    assert snapshot(kg) == before


def test_one_picture_in_several_forms_reads_the_same(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8)
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(pixels.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(pixels).convert("RGBA").save(tmp_path / "alpha.png")
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "turned.png", exif=turned)
    for path in tmp_path.iterdir():
        assert (np.asarray(read_image(path)) == pixels[..., None]).all(), path


@pytest.fixture
def slake(tmp_path):
    files = {
        "en_disease": "disease#attribute#value\nGout#location#Joint\nGout#symptom#pain, swelling\n"
        "Gout#description#crystals in joints\nGout#alias#podagra, urate arthritis\n",
        "disease": "disease,relation,object\n痛风,发病部位,关节\n痛风,主要症状,疼痛，肿胀\n痛风,描述,结晶\n痛风,别称,足痛风\n",
        "en_organ": "organ#attribute#value\nLung#function#breathing\nLung#function#breathing\n",
        "organ": "entity,property,value\n肺,功能,呼吸\n",
        "en_organ_rel": "organ#attribute#value\nLung#belong to#Respiratory System\n",
        "organ_rel": "entity,property,value\n肺,属于,呼吸系统\n",
    }
    (tmp_path / "KG").mkdir()
    for name, text in files.items():
        (tmp_path / "KG" / f"{name}.csv").write_text(text)
    for shade, name in enumerate(("en", "zh", "held_out")):
        (tmp_path / "imgs" / name).mkdir(parents=True)
        Image.new("L", (8, 8), 50 * shade).save(tmp_path / "imgs" / name / "source.jpg")
        boxes = [{"Left Lung": [0, 0, 1, 1]}, {f"Seen in {name}": [0, 0, 1, 1]}]
        (tmp_path / "imgs" / name / "detection.json").write_text(json.dumps(boxes))
    questions = [
        {"img_name": f"{q}/source.jpg", "q_lang": q, "answer": "Secret"} for q in ("en", "zh")
    ]
    (tmp_path / "train.json").write_text(json.dumps(questions))
    return tmp_path


def test_slake_joins_hmdb_and_holds_one_languages_training_images(kg, slake):
    lung = tag("tissue_locations", tag("tissue", "Lung"))
    kg.ingest.hmdb(export(slake / "x.xml", metabolite(1, diseases=["gout"], extra=lung)))
    assert kg.ingest.slake(slake).skipped["repeated rows"] == 1
    gout = node(kg, "disease:gout")
    assert (gout["sources"], gout["text"]) == (["hmdb", "slake"], "Gout: crystals in joints")
    assert kg.find("podagra").id == "disease:gout"
    assert kg.find("痛风").id == "disease:痛风"
    assert facts(kg).keys() >= {
        ("disease:gout", "HAS_SYMPTOM", "value:painswelling"),
        ("disease:痛风", "HAS_SYMPTOM", "value:疼痛肿胀"),
        ("disease:痛风", "THE_SAME_AS", "disease:gout"),
        ("organ:肺", "THE_SAME_AS", "organ:lung"),
        ("tissue:lung", "THE_SAME_AS", "organ:lung"),
        ("image:slake/en", "HAS_FINDING", "finding:leftlung"),
        ("finding:leftlung", "HAS_LOCATION", "organ:lung"),
    }
    english = snapshot(kg)
    assert not any(word in str(english) for word in ("Secret", "held_out", "Seen in zh"))
    kg.ingest.slake(slake)
    assert snapshot(kg) == english

    with pytest.raises(medkg.InputError, match="splits overlap"):
        kg.ingest.slake(slake, language="zh")
    kg.ingest.slake(slake, language="zh", replace=True)
    assert list(kg.cypher("MATCH (n:Image) RETURN n.id AS id")["id"]) == ["image:slake/zh"]
    assert node(kg, "finding:seeninen") is None

    kg.embed(model="rotate", time_limit=1)
    assert "Value" not in set(kg.similar("gout", top=100)["kind"])
    assert set(kg.similar("gout", kind="value")["kind"]) == {"Value"}


def test_pvqa(kg, tmp_path):
    graph = tmp_path / "knowledge_graph"
    graph.mkdir()
    nodes = [
        {"name": "Asthma", "description": "Narrow airways."},
        {"name": "cough"},
        {"name": "wheeze"},
    ]
    (graph / "graph_nodes.json").write_text(json.dumps({"nodes": nodes}))
    (graph / "graph_edge_type.json").write_text(
        json.dumps({"edge_type": [{"name": "has symptom"}]})
    )
    triples = graph / "triple_disease2attributes.json"
    triples.write_text(
        json.dumps({"tri-list": [{"head_id": 0, "relation_id": 0, "tail_id": [1, -1]}]})
    )
    with pytest.raises(medkg.InputError, match=r"\['tri-list'\]\[0\]: node -1 does not exist"):
        kg.ingest.pvqa(tmp_path)
    triples.write_text(triples.read_text().replace("-1", "2"))
    kg.ingest.pvqa(tmp_path)
    assert facts(kg) == {
        ("disease:asthma", "HAS_SYMPTOM", f"value:{v}"): ["pvqa"] for v in ("cough", "wheeze")
    }
    assert node(kg, "disease:asthma")["text"] == "Narrow airways."
