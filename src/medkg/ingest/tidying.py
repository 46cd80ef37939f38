"""After a load: folding merged accessions into their primaries, and dropping unused entities."""

from collections.abc import Mapping
from functools import partial

from medkg.database.connection import Transaction
from medkg.database.lease import Lease
from medkg.graph_schema import EMBEDDING_PREFIX, MODALITIES
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.properties import ENTITY
from medkg.graph_schema.relations import DERIVED_SOURCE, HIERARCHY
from medkg.results import LoadReport

_PAIR = "MATCH (old:Entity {id: $old}), (new:Entity {id: $new})"
# A dated primary is the source's whole account of the compound, so the old record's claims go.
_DROP_SUPERSEDED = f"""{_PAIR}
WHERE new.record_date IS NOT NULL
FOREACH (c IN [(old)-[:HAS_CONCENTRATION]->(c) WHERE c.key IS NOT NULL | c] | DETACH DELETE c)
WITH old, new MATCH (old)-[r]-() WHERE new.record_source IN r.sources
SET r.sources = [s IN r.sources WHERE s <> new.record_source]
WITH r WHERE r.sources = [] DELETE r
"""
_MOVE = f"""{_PAIR}
MATCH (old)-[r]-(other) WHERE other <> new OR r.sources IS NULL
WITH DISTINCT r, old, new
WITH r, CASE startNode(r) WHEN old THEN new ELSE startNode(r) END AS h,
        CASE endNode(r) WHEN old THEN new ELSE endNode(r) END AS t
WITH r, h, t, [(h)-[twin]->(t) WHERE type(twin) = type(r) | twin][0] AS twin
CALL (r, h, t, twin) {{
  WITH * WHERE twin IS NULL CREATE (h)-[copy:$(type(r))]->(t) SET copy = properties(r)
}}
WITH r, twin, properties(twin) AS kept WHERE twin IS NOT NULL
SET twin += properties(r) SET twin += kept
SET twin.sources = kept.sources + [s IN r.sources WHERE NOT s IN kept.sources]
"""
_NODES = f"{_PAIR} RETURN properties(old), properties(new), labels(old)"
_FINISH = f"{_PAIR} SET new += $inherited, new:$($labels) DETACH DELETE old"

_UNUSED = """
MATCH (n:Entity) WHERE $source IN n.sources AND NOT coalesce(n.record_source = $source, false)
AND NOT EXISTS {
  (n)-[r]-() WHERE $source IN r.sources AND NOT (type(r) IN $hierarchy AND startNode(r) = n)
}
WITH n LIMIT 10000
SET n.sources = [s IN n.sources WHERE s <> $source]
WITH n CALL (n) {
  MATCH (n)-[r]->() WHERE $source IN r.sources
  SET r.sources = [s IN r.sources WHERE s <> $source]
  WITH r WHERE r.sources = [] DELETE r RETURN count(*) AS facts
}
WITH n, facts, n.sources = [] AND size(labels(n)) <= 2
  AND all(key IN keys(n) WHERE key IN $known OR key STARTS WITH $prefix)
  AND NOT EXISTS { (n)-[r]-() WHERE coalesce(r.sources <> [$derived], true) } AS unwanted
CALL (n, unwanted) { WITH * WHERE unwanted DETACH DELETE n }
RETURN count(*), sum(toInteger(unwanted)), sum(facts)
"""


def merge_accessions(lease: Lease, primaries: Mapping[str, str], report: LoadReport) -> None:
    """Other sources' facts, and a user's relationships and properties, move to the primary."""
    for old, new in primaries.items():
        report.removed["entities merged into a new accession"] += lease.writing(
            partial(_merge, {"old": old, "new": new})
        )


def _merge(pair: dict[str, str], tx: Transaction) -> bool:
    nodes = tx.run(_NODES, pair).single()
    if nodes is None:
        return False
    old, new, labels = nodes
    superseded = set()
    if old.get("record_source") == new.get("record_source"):
        superseded = set(old.get("record_properties", ()))
    inherited = {
        key: value
        for key, value in old.items()
        if key not in new and key not in superseded
        if not key.startswith(("record_", EMBEDDING_PREFIX))
    }
    inherited["has_modality"] = [name for name in MODALITIES if name in new | inherited]
    if "sources" in new:
        inherited["sources"] = sorted({*old["sources"], *new["sources"]})
    tx.run(_DROP_SUPERSEDED, pair).consume()
    tx.run(_MOVE, pair).consume()
    labels = [label for label in labels if label not in set(Kind)]
    tx.run(_FINISH, pair, inherited=inherited, labels=labels).consume()
    return True


def drop_unused(lease: Lease, source: str, report: LoadReport) -> None:
    """Take the source off entities that it no longer needs, and delete those that nobody does.

    An entity with a user's label, property or relationship stays. Each round frees the next level
    of a hierarchy.
    """
    found = True
    while found:
        ((found, entities, facts),) = lease.write(
            _UNUSED,
            source=source,
            hierarchy=list(map(str, HIERARCHY)),
            known=list(ENTITY),
            prefix=EMBEDDING_PREFIX,
            derived=DERIVED_SOURCE,
        )
        report.changed["entities"] += found - entities
        report.removed["entities"] += entities
        report.removed["facts"] += facts
