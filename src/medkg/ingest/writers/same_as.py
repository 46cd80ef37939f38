"""This module links equal concepts with `THE_SAME_AS`, across the whole graph, after each load."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.graph_schema.kinds import COMPARABLE, Kind
from medkg.graph_schema.relations import DERIVED_SOURCE, Relation
from medkg.ingest.planning.fact_changes import FactChanges
from medkg.ingest.stage import Stage
from medkg.ingest.writers.bolt import write_facts
from medkg.io.text import name_key
from medkg.progress import Progress
from medkg.results import LoadReport

_FULL_INCHIKEY = re.compile("[A-Z]{14}-[A-Z]{10}-[A-Z]")
_SHARED_KEYS = """
MATCH (n:Metabolite) WHERE n:Entity AND n.sources <> [] AND n.inchikey IS :: STRING NOT NULL
WITH n.inchikey AS key, collect(n.id) AS ids WHERE size(ids) > 1 RETURN collect([key, ids])
"""
_LINKS = """
MATCH (h:Entity)-[r:THE_SAME_AS]->(t:Entity)
RETURN collect([h.id, t.id, coalesce($source IN r.sources, false)])
"""


def link_equal_concepts(lease: Lease, stage: Stage, report: LoadReport, progress: Progress) -> None:
    """Add the missing derived links, and remove those that no longer hold.

    `stage` is an empty stage for the derived source. A pair that a dataset or the user has linked
    gets no second link.
    """
    progress("Linking equal concepts")
    wanted = set()
    for group in _equal_groups(lease.database):
        first, *rest = sorted(group)
        wanted |= {(other, first) for other in rest}
    links = lease.database.read(_LINKS, source=DERIVED_SOURCE)[0][0]
    derived = {(head, tail) for head, tail, is_derived in links if is_derived}
    wanted -= {pair for h, t, is_derived in links if not is_derived for pair in ((h, t), (t, h))}
    relation = stage.relations[Relation.THE_SAME_AS]

    def frame(pairs: set[tuple[str, str]]) -> pd.DataFrame:
        rows = [(stage.ids[head], relation, stage.ids[tail], 0) for head, tail in sorted(pairs)]
        return pd.DataFrame(rows, columns=["head", "relation", "tail", "details"])

    changes = FactChanges(frame(wanted - derived), frame(set()), frame(derived - wanted))
    write_facts(lease, stage, changes, progress)
    report.added["same-as links"] += len(changes.created)
    report.removed["same-as links"] += len(changes.withdrawn)


def _equal_groups(database: Database) -> Iterator[list[str]]:
    """Yield groups of equal entities. Compounds match by full InChIKey only, never by name."""
    for key, ids in database.read(_SHARED_KEYS)[0][0]:
        if _FULL_INCHIKEY.fullmatch(key):
            yield ids
    named: dict[Kind, list[tuple[str, str]]] = {}
    for kind in {kind for kinds in COMPARABLE for kind in kinds}:
        query = f"""MATCH (n:{kind}) WHERE n:Entity AND n.sources <> []
            AND n.name IS :: STRING NOT NULL RETURN collect([n.id, n.name])"""
        named[kind] = [(key, name_key(name)) for key, name in database.read(query)[0][0]]
    for kinds in COMPARABLE:
        groups = defaultdict(list)
        for kind in kinds:
            for entity_id, key in named[kind]:
                groups[key].append(entity_id)
        yield from (group for group in groups.values() if len(group) > 1)
