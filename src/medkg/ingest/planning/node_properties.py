"""This module merges what a source says about an entity with the properties that are stored.

A node remembers the record that describes it (`record_source`, `record_date`), which properties
that record set (`record_properties`), and which ones other sources filled in (`filled_properties`,
each as `property:source`). A source corrects or removes only what it set. The kind counts as one
more property here.
"""

from collections.abc import Callable, Collection

from medkg.graph_schema import MODALITIES
from medkg.graph_schema.identifiers import implied_kind
from medkg.graph_schema.kinds import Kind
from medkg.ingest.stage import Properties

_IDENTIFIERS = ("iupac_name", "gene_name", "uniprot_id", "protein_accession", "smpdb_id", "go_id")


def properties_set_by(node: Properties, source: str) -> set[str]:
    """Return the properties that the source set, and so may correct."""
    filled = [entry.partition(":") for entry in node.get("filled_properties", ())]
    keys = {key for key, _, filled_by in filled if filled_by == source}
    if node.get("sources") == [source]:
        keys |= {"name", "kind"}
    if node.get("record_source") == source:
        keys.update(node.get("record_properties", ()))
        if implied_kind(node["id"]) == Kind.CONCEPT and all(key != "kind" for key, *_ in filled):
            keys.add("kind")
    return keys


def replace(node: Properties, record: Properties, source: str, date: str | None) -> None:
    """Make `record` the node's description."""
    withdraw(node, source)
    node.pop("record_date", None)
    node.update(record, record_source=source, record_properties=sorted(record.keys() - {"id"}))
    _keep_filled(node, lambda key, _: key not in record)
    if date:
        node["record_date"] = date


def withdraw(node: Properties, source: str) -> None:
    """Remove what the source set. The name stays, as facts may still refer to the entity."""
    for key in properties_set_by(node, source) - {"name"}:
        node.pop(key, None)
    _keep_filled(node, lambda key, filled_by: filled_by != source)
    if node.get("record_source") == source:
        for key in ("record_source", "record_date", "record_properties"):
            node.pop(key, None)


def add(
    node: Properties, incoming: Properties, source: str, is_record: bool, corrects: Collection[str]
) -> int:
    """Fill in what the node lacks, and overwrite the properties that are named in `corrects`.

    Return the number of values that differ from the stored ones and were not taken.
    """
    taken, refused = [], 0
    for key, value in incoming.items():
        stored = node.get(key)
        if key == "name" and stored is not None and is_unnamed(incoming):
            continue
        # Other sources may have added to a list.
        is_shared = isinstance(value, list) and node.get("sources") != [source]
        is_missing = stored is None or (key == "name" and is_unnamed(node))
        if is_missing or (key in corrects and not is_shared):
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
    entries = node.pop("filled_properties", ())
    if kept := [entry for entry in entries if keeps(*entry.split(":", 1))]:
        node["filled_properties"] = kept


def update_derived(node: Properties, before: Properties) -> None:
    """Bring `aliases` and `has_modality` up to date, keeping the aliases that a user added."""
    aliases = aliases_of(node)
    if before:
        former = set(aliases_of(before))
        aliases += [alias for alias in before.get("aliases", ()) if alias not in former]
    node["aliases"] = list(dict.fromkeys(aliases))
    node["has_modality"] = [modality for modality in MODALITIES if modality in node]


def aliases_of(node: Properties) -> list[str]:
    """Return the node's synonyms, former accessions and other identifiers."""
    identifiers = [node[key] for key in _IDENTIFIERS if key in node]
    return [*node.get("synonyms", ()), *node.get("secondary_accessions", ()), *identifiers]


def is_unnamed(node: Properties) -> bool:
    """Tell whether the node has no name, or only a placeholder such as its id or gene symbol."""
    placeholders = (node["id"], node.get("gene_name"), node.get("uniprot_id"), node.get("smpdb_id"))
    return node.get("name") in (None, *placeholders)
