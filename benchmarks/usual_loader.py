"""The peer for ingest: parse the whole file, then batched UNWIND ... MERGE through the driver.

It loads fewer things than medkg does: no sources, hierarchies, concentrations or name index.
"""

from collections import defaultdict
from pathlib import Path

import neo4j
from lxml import etree

BATCH = 10_000
LINKS = {
    "HAS_SUPER_CLASS": "taxonomy/super_class",
    "HAS_CLASS": "taxonomy/class",
    "HAS_SUB_CLASS": "taxonomy/sub_class",
    "HAS_TERM": "ontology//descendant[not(descendants/*)]/term",
    "HAS_CELLULAR_LOCATION": "biological_properties/cellular_locations/cellular",
    "HAS_BIOSPECIMEN_LOCATION": "biological_properties/biospecimen_locations/biospecimen",
    "HAS_TISSUE_LOCATION": "biological_properties/tissue_locations/tissue",
    "HAS_PATHWAY": "biological_properties/pathways/pathway/name",
    "HAS_DISEASE": "diseases/disease/name",
    "HAS_PROTEIN": "protein_associations/protein/uniprot_id",
}
FIELDS = ("accession", "name", "description", "smiles", "inchikey", "chemical_formula")


def load_the_usual_way(path: Path, uri: str, auth: tuple[str, str]) -> int:
    """Returns the number of facts."""
    content = path.read_bytes().replace(b' xmlns="http://www.hmdb.ca"', b"", 1)
    root = etree.fromstring(content, etree.XMLParser(remove_blank_text=True, huge_tree=True))
    del content
    finders = {name: etree.XPath(f"{p}/text()", smart_strings=False) for name, p in LINKS.items()}
    nodes, links = {}, defaultdict(list)
    for record in root:
        accession = record.findtext("accession")
        nodes[accession] = {"id": accession, **{name: record.findtext(name) for name in FIELDS}}
        for relation, find in finders.items():
            for name in find(record):
                tail = f"{relation}:{name}"
                nodes.setdefault(tail, {"id": tail, "name": name})
                links[relation].append([accession, tail])
    statements = [("MERGE (n:Node {id: row.id}) SET n += row", list(nodes.values()))]
    for relation, pairs in links.items():
        ends = "MATCH (h:Node {id: row[0]}), (t:Node {id: row[1]})"
        statements.append((f"{ends} MERGE (h)-[:{relation}]->(t)", pairs))
    with neo4j.GraphDatabase.driver(uri, auth=auth) as driver:
        driver.execute_query("CREATE CONSTRAINT FOR (n:Node) REQUIRE n.id IS UNIQUE")
        for statement, rows in statements:
            for start in range(0, len(rows), BATCH):
                driver.execute_query(
                    f"UNWIND $rows AS row {statement}", rows=rows[start : start + BATCH]
                )
        return driver.execute_query("MATCH ()-[r]->() RETURN count(r)").records[0][0]
