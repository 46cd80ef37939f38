"""How what a source says of an entity combines with what is stored.

A node remembers the record that describes it (`record_source`, `record_date`) and which
properties that record set (`record_properties`), so that a replacement takes back only those.
"""

from medkg.graph_schema import MODALITIES
from medkg.ingest.stage import Properties

_IDENTIFIERS = ("iupac_name", "gene_name", "uniprot_id", "protein_accession", "smpdb_id", "go_id")


def replace(node: Properties, record: Properties, source: str, date: str | None) -> None:
    """Make `record` the node's description."""
    withdraw(node, source)
    node.pop("record_date", None)
    node.update(record, record_source=source, record_properties=sorted(record.keys() - {"id"}))
    if date:
        node["record_date"] = date


def withdraw(node: Properties, source: str) -> None:
    """Take back the source's record. The name stays, as facts may still refer to the entity."""
    if node.get("record_source") == source:
        for key in ("record_source", "record_date", *node.pop("record_properties", ())):
            if key != "name":
                node.pop(key, None)


def add(node: Properties, offered: Properties, source: str, is_record: bool) -> int:
    """Fill in what the node lacks, and count the values that differ and were not taken."""
    taken, refused = [], 0
    for key, value in offered.items():
        stored = node.get(key)
        if stored is None or (key == "name" and _unnamed(node) and not _unnamed(offered)):
            node[key] = value
            taken.append(key)
        elif isinstance(value, list) and isinstance(stored, list):
            node[key] = list(dict.fromkeys(stored + value))
        elif stored != value and not (key == "name" and _unnamed(offered)):
            refused += 1
    if is_record and node.setdefault("record_source", source) == source:
        node["record_properties"] = sorted({*node.get("record_properties", ()), *taken} - {"id"})
    return refused


def derive(node: Properties, before: Properties) -> None:
    """Bring `aliases` and `has_modality` up to date, keeping the aliases that a user added."""
    aliases = _aliases(node)
    if before:
        former = set(_aliases(before))
        aliases += [alias for alias in before.get("aliases", ()) if alias not in former]
    node["aliases"] = list(dict.fromkeys(aliases))
    node["has_modality"] = [modality for modality in MODALITIES if modality in node]


def _aliases(node: Properties) -> list[str]:
    identifiers = [node[key] for key in _IDENTIFIERS if key in node]
    return [*node.get("synonyms", ()), *node.get("secondary_accessions", ()), *identifiers]


def _unnamed(node: Properties) -> bool:
    """Whether the name only stands in for one, as an id or a gene symbol does."""
    stand_ins = (node["id"], node.get("gene_name"), node.get("uniprot_id"), node.get("smpdb_id"))
    return node["name"] in stand_ins
