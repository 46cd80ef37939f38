"""How what a source says of an entity combines with what is stored.

A node remembers the record that describes it (`record_source`, `record_date`), which properties
that record set (`record_properties`), and which ones other sources filled in (`filled_properties`,
each as `property:source`). A source corrects or takes back only what it set. The kind counts as
one more property here.
"""

from collections.abc import Callable, Collection

from medkg.graph_schema import MODALITIES
from medkg.graph_schema.identifiers import implied_kind
from medkg.graph_schema.kinds import Kind
from medkg.ingest.stage import Properties

_IDENTIFIERS = ("iupac_name", "gene_name", "uniprot_id", "protein_accession", "smpdb_id", "go_id")


def own_properties(node: Properties, source: str) -> set[str]:
    """Return the properties that the source set, and so may correct."""
    filled = [claim.partition(":") for claim in node.get("filled_properties", ())]
    own = {key for key, _, by in filled if by == source}
    if node.get("sources") == [source]:
        own |= {"name", "kind"}
    if node.get("record_source") == source:
        own.update(node.get("record_properties", ()))
        if implied_kind(node["id"]) == Kind.CONCEPT and all(key != "kind" for key, *_ in filled):
            own.add("kind")
    return own


def replace(node: Properties, record: Properties, source: str, date: str | None) -> None:
    """Make `record` the node's description."""
    withdraw(node, source)
    node.pop("record_date", None)
    node.update(record, record_source=source, record_properties=sorted(record.keys() - {"id"}))
    _keep_filled(node, lambda key, _: key not in record)
    if date:
        node["record_date"] = date


def withdraw(node: Properties, source: str) -> None:
    """Take back what the source set. The name stays, as facts may still refer to the entity."""
    for key in own_properties(node, source) - {"name"}:
        node.pop(key, None)
    _keep_filled(node, lambda key, by: by != source)
    if node.get("record_source") == source:
        for key in ("record_source", "record_date", "record_properties"):
            node.pop(key, None)


def add(
    node: Properties, offered: Properties, source: str, is_record: bool, corrects: Collection[str]
) -> int:
    """Fill in what the node lacks, and overwrite the properties that the source `corrects`.

    Returns the number of values that differ from the stored ones and were not taken.
    """
    taken, refused = [], 0
    for key, value in offered.items():
        stored = node.get(key)
        if key == "name" and stored is not None and is_unnamed(offered):
            continue
        # Other sources may have added to a list.
        is_shared = isinstance(value, list) and node.get("sources") != [source]
        is_open = stored is None or (key == "name" and is_unnamed(node))
        if is_open or (key in corrects and not is_shared):
            node[key] = value
            taken.append(key)
        elif isinstance(value, list) and isinstance(stored, list):
            node[key] = list(dict.fromkeys(stored + value))
        elif stored != value:
            refused += 1
    if is_record and node.setdefault("record_source", source) == source:
        set_here = {*node.get("record_properties", ()), *taken}
        node["record_properties"] = sorted(set_here - {"id", "kind"})
    elif is_record and taken:
        filled = {*node.get("filled_properties", ()), *(f"{key}:{source}" for key in taken)}
        node["filled_properties"] = sorted(filled)
    return refused


def _keep_filled(node: Properties, keeps: Callable[[str, str], bool]) -> None:
    claims = node.pop("filled_properties", ())
    if kept := [claim for claim in claims if keeps(*claim.split(":", 1))]:
        node["filled_properties"] = kept


def derive(node: Properties, before: Properties) -> None:
    """Bring `aliases` and `has_modality` up to date, keeping the aliases that a user added."""
    aliases = aliases_of(node)
    if before:
        former = set(aliases_of(before))
        aliases += [alias for alias in before.get("aliases", ()) if alias not in former]
    node["aliases"] = list(dict.fromkeys(aliases))
    node["has_modality"] = [modality for modality in MODALITIES if modality in node]


def aliases_of(node: Properties) -> list[str]:
    identifiers = [node[key] for key in _IDENTIFIERS if key in node]
    return [*node.get("synonyms", ()), *node.get("secondary_accessions", ()), *identifiers]


def is_unnamed(node: Properties) -> bool:
    """Whether the name only stands in for one, as an id or a gene symbol does."""
    stand_ins = (node["id"], node.get("gene_name"), node.get("uniprot_id"), node.get("smpdb_id"))
    return node.get("name") in (None, *stand_ins)
