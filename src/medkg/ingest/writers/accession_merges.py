"""This module merges the entity of a secondary accession into its primary.

All that users added is kept. Where both have a property with different values, the old entity's
value is kept with its accession in the name, as in `note_HMDB0000002`.
"""

from collections.abc import Collection, Mapping
from functools import partial

from medkg.database.connection import Transaction
from medkg.database.lease import Lease
from medkg.graph_schema import EMBEDDING_PREFIX, MODALITIES
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.properties import CONCENTRATION, FACT
from medkg.ingest.planning.node_properties import aliases_of
from medkg.ingest.stage import Properties
from medkg.results import LoadReport

_PAIR = "MATCH (old:Entity {id: $old}), (new:Entity {id: $new})"
_NODES = f"{_PAIR} RETURN properties(old), properties(new), labels(old)"
# A dated primary record is all that the source says about the compound, so the old record's facts
# and concentrations are deleted, unless a user has added to them.
_DROP_SUPERSEDED = f"""{_PAIR}
WHERE new.record_date IS NOT NULL
FOREACH (c IN [(old)-[:HAS_CONCENTRATION]->(c)
  WHERE c.key IS NOT NULL AND COUNT {{ (c)--() }} = 1 AND all(k IN keys(c) WHERE k IN $measured)
  | c] | DETACH DELETE c)
WITH old, new MATCH (old)-[r]-() WHERE new.record_source IN r.sources
SET r.sources = [s IN r.sources WHERE s <> new.record_source]
WITH r WHERE r.sources = [] AND all(k IN keys(r) WHERE k IN $stated) DELETE r
"""
# Only facts are deduplicated. Other parallel relationships, such as two measurements, both stay.
_WITH_DUPLICATE = f"""{_PAIR}
MATCH (old)-[r]-(other) WHERE other <> new OR r.sources IS NULL
WITH DISTINCT r, old, new
WITH r, CASE startNode(r) WHEN old THEN new ELSE startNode(r) END AS h,
        CASE endNode(r) WHEN old THEN new ELSE endNode(r) END AS t
WITH r, h, t,
     [(h)-[existing]->(t) WHERE type(existing) = type(r) AND h:Entity AND t:Entity | existing][0]
       AS duplicate
"""
_DUPLICATES = f"""{_WITH_DUPLICATE} WHERE duplicate IS NOT NULL
RETURN elementId(duplicate), properties(duplicate), r {{.*}}
"""
_MOVE = f"""{_WITH_DUPLICATE} WHERE duplicate IS NULL
CREATE (h)-[copy:$(type(r))]->(t) SET copy = properties(r)
WITH copy WHERE copy.sources = [] REMOVE copy.sources
"""
_UPDATE_DUPLICATES = (
    "UNWIND $duplicates AS row MATCH ()-[r]->() WHERE elementId(r) = row[0] SET r = row[1]"
)
_FINISH = f"{_PAIR} SET new += $inherited, new:$($labels) DETACH DELETE old"

_DERIVED = ("id", "name", "aliases", "has_modality", "sources", "filled_properties")
_BOOKKEEPING = ("record_source", "record_date", "record_properties")


def merge_accessions(lease: Lease, primaries: Mapping[str, str], report: LoadReport) -> None:
    """Merge each old accession's entity into its primary, and delete it.

    Other sources' facts, and a user's relationships and properties, move to the primary.
    """
    for old, new in primaries.items():
        report.removed["entities merged into a new accession"] += lease.writing(
            partial(_merge, {"old": old, "new": new})
        )


def _merge(pair: dict[str, str], tx: Transaction) -> bool:
    nodes = tx.run(_NODES, pair).single()
    if nodes is None:
        return False
    old, new, labels = nodes
    tx.run(_DROP_SUPERSEDED, pair, measured=list(CONCENTRATION), stated=[*FACT, "sources"])
    duplicates: dict[str, Properties] = {}
    for key, kept, moved in list(tx.run(_DUPLICATES, pair)):
        duplicates[key] = _merged_fact(duplicates.get(key, kept), moved, pair["old"])
    tx.run(_MOVE, pair)
    tx.run(
        _UPDATE_DUPLICATES, duplicates=[[key, properties] for key, properties in duplicates.items()]
    )
    labels = [label for label in labels if label not in set(Kind)]
    tx.run(_FINISH, pair, inherited=_inherited(old, new), labels=labels).consume()
    return True


def _inherited(old: Properties, new: Properties) -> Properties:
    excluded = {*_DERIVED, *_BOOKKEEPING, *(key for key in old if key.startswith(EMBEDDING_PREFIX))}
    if old.get("record_source") == new.get("record_source"):
        excluded.update(old.get("record_properties", ()))
    inherited = _additions(new, old, excluded, old["id"])
    inherited["has_modality"] = [name for name in MODALITIES if name in new | inherited]
    users_aliases = [alias for alias in old.get("aliases", ()) if alias not in aliases_of(old)]
    aliases = (*new.get("aliases", ()), *inherited.get("synonyms", ()), *users_aliases)
    inherited["aliases"] = list(dict.fromkeys(aliases))
    if "sources" in new:
        inherited["sources"] = sorted({*old["sources"], *new["sources"]})
    return inherited


def _merged_fact(kept: Properties, moved: Properties, accession: str) -> Properties:
    """Merge the properties of two equal facts. If the user created either, it stays theirs."""
    is_loaded = "sources" in moved
    excluded = {"sources", *(key for key in FACT if is_loaded and key in kept)}
    merged = kept | _additions(kept, moved, excluded, accession)
    if is_loaded and "sources" in kept:
        return merged | {"sources": list(dict.fromkeys(kept["sources"] + moved["sources"]))}
    return {key: value for key, value in merged.items() if key != "sources"}


def _additions(
    kept: Properties, moved: Properties, excluded: Collection[str], accession: str
) -> Properties:
    """Return the `moved` properties that are not `excluded`, renamed where they would clash."""
    added: Properties = {}
    for key, value in moved.items():
        if key not in excluded:
            while (kept | added).get(key, value) != value:
                key = f"{key}_{accession}"
            added[key] = value
    return added
