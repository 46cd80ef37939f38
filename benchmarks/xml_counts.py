"""An independent count of an HMDB export, by the standard library's parser and none of medkg."""

import gzip
import re
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

PATHS = {
    "HAS_DISEASE": ["diseases/disease/name"],
    "HAS_PROTEIN": ["protein_associations/protein/uniprot_id"],
    "HAS_TISSUE_LOCATION": [".//tissue_locations/tissue"],
    "HAS_CELLULAR_LOCATION": [".//cellular_locations/*"],
    "HAS_BIOSPECIMEN_LOCATION": [".//biospecimen_locations/*", "biofluid_locations/*"],
    "HAS_ALTERNATIVE_PARENT": ["taxonomy/alternative_parents/*"],
    "HAS_SUBSTITUENT": ["taxonomy/substituents/*"],
    "HAS_DISPOSITION": ["ontology/origins/*"],
    "HAS_ROLE": ["ontology/biofunctions/*", "ontology/applications/*"],
    **{
        f"HAS_{rank.upper()}": [f"taxonomy/{rank}"]
        for rank in (
            "kingdom",
            "super_class",
            "class",
            "sub_class",
            "direct_parent",
            "molecular_framework",
        )
    },
}


def read_records(path: Path) -> list[ElementTree.Element]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            content = archive.read(archive.namelist()[0])
    else:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    content = re.sub(rb'<\?xml.*?\?>|</?hmdb\b.*?>| xmlns=".*?"', b"", content)
    return list(ElementTree.fromstring(b"<all>" + content + b"</all>"))


def count_xml(path: Path) -> Counter:
    """Metabolites, and their distinct links by relation; spellings of one name count once."""
    counts = Counter()
    for record in read_records(path):
        names = [
            (relation, element.text)
            for relation, paths in PATHS.items()
            for where in paths
            for element in record.iterfind(where)
        ]
        for pathway in record.iterfind(".//pathways/pathway"):
            names.append(("HAS_PATHWAY", pathway.findtext("smpdb_id") or pathway.findtext("name")))
        for root in record.iterfind("ontology/root"):
            relation = "HAS_" + root.findtext("term").upper().replace(" ", "_")
            leaves = (d for d in root.iter("descendant") if d.find("descendants/*") is None)
            names += [(relation, leaf.findtext("term")) for leaf in leaves]
        distinct = {
            (r, re.sub(r"[-\s]", "", name.lower())) for r, name in names if name and name.strip()
        }
        counts.update(relation for relation, _ in distinct)
        counts["metabolites"] += 1
    return counts


def count_graph(kg) -> Counter:
    rows = kg.cypher(
        """MATCH (:Metabolite)-[r]->(:Entity) WHERE type(r) STARTS WITH 'HAS_'
        RETURN type(r) AS what, count(*) AS n
        UNION MATCH (m:Metabolite) RETURN 'metabolites' AS what, count(m) AS n"""
    )
    return Counter(dict(rows.values.tolist()))
