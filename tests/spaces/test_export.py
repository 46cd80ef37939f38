import numpy as np
import pandas as pd
import pytest

import medkg
from medkg.graph_schema import ogm
from medkg.graph_schema.kinds import Kind
from tests.helpers import export, facts, metabolite, table, wipe


def test_pykeen_reads_the_triples(demo, tmp_path):
    from pykeen.triples import TriplesFactory

    assert demo.export.triples(tmp_path / "t.tsv") == len(facts(demo))
    read = TriplesFactory.from_path(tmp_path / "t.tsv")
    assert set(map(tuple, read.triples.tolist())) == set(facts(demo))


def test_vectors_are_the_stored_ones(demo, cli, tmp_path):
    assert cli("export", "vectors", tmp_path / "v.tsv")[0] == 0
    demo.export.vectors(tmp_path / "v.parquet")
    text = pd.read_csv(tmp_path / "v.tsv", sep="\t", index_col="id")
    parquet = pd.read_parquet(tmp_path / "v.parquet").set_index("id")
    query = "MATCH (s:EmbeddingSpace), (n {id: 'HMDB0000122'}) RETURN n[s.property] AS v"
    assert parquet.loc["HMDB0000122", "vector"].tolist() == demo.cypher(query)["v"][0]
    assert (text.iloc[:, 2:].to_numpy(np.float32) == np.stack(parquet["vector"])).all()


def test_formulas_stay_text_in_tsv_and_parquet_is_exact(kg, tmp_path):
    kg.ingest.triples(table(tmp_path / "in.tsv", ("=1+1", "r", "-5"), ("@x", "r", "-5")))
    kg.export.triples(tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == "'=1+1\tR\t-5\n'@x\tR\t-5\n"
    kg.export.triples(tmp_path / "in.parquet")
    before = facts(kg)
    wipe(kg)
    kg.ingest.triples(tmp_path / "in.parquet")
    assert facts(kg) == before
    with pytest.raises(medkg.InputError, match=r"\.parquet or \.tsv"):
        kg.export.triples(tmp_path / "out.xlsx")


def test_py2neo_classes_read_and_write(kg, tmp_path):
    kg.ingest.hmdb(export(tmp_path / "x.xml", metabolite(1, diseases=["Gout"], smiles="C")))
    repository = kg.py2neo()
    compound = repository.get(ogm.Metabolite, "HMDB0000001")
    (gout,) = compound.diseases
    assert (compound.smiles, gout.name) == ("C", "Gout")
    assert [found.id for found in gout.metabolites] == [compound.id]
    compound.diseases.add(ogm.Disease(id="disease:mine", name="Mine"))
    repository.save(compound)
    assert facts(kg) == {
        ("HMDB0000001", "HAS_DISEASE", "disease:gout"): ["hmdb"],
        ("HMDB0000001", "HAS_DISEASE", "disease:mine"): None,
    }
    assert all(issubclass(getattr(ogm, kind), ogm.Entity) for kind in Kind)
