"""This module deletes the entities that a load has left unused."""

from medkg.database.lease import Lease
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.graph_schema.properties import ENTITY
from medkg.graph_schema.relations import DERIVED_SOURCE, HIERARCHY
from medkg.results import LoadReport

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


def drop_unused_entities(lease: Lease, source: str, report: LoadReport) -> None:
    """Remove the source from entities that it no longer uses, and delete those with none left.

    An entity with a user's label, property or relationship stays. Each round frees the next level
    of a hierarchy.
    """
    unused = True
    while unused:
        ((unused, deleted, facts),) = lease.write(
            _UNUSED,
            source=source,
            hierarchy=list(map(str, HIERARCHY)),
            known=list(ENTITY),
            prefix=EMBEDDING_PREFIX,
            derived=DERIVED_SOURCE,
        )
        report.changed["entities"] += unused - deleted
        report.removed["entities"] += deleted
        report.removed["facts"] += facts
