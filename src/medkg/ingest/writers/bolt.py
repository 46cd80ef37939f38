"""This module writes a plan in Bolt transactions.

Each step can be repeated, so running a killed load again completes it.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import orjson
import pandas as pd

from medkg.database.connection import Database, Transaction
from medkg.database.entities import CREATE_NAME_INDEX
from medkg.database.lease import Lease
from medkg.graph_schema.properties import FACT
from medkg.ingest.planning.fact_changes import FactChanges
from medkg.ingest.planning.plan import EntityChange, Plan
from medkg.ingest.stage import Stage
from medkg.progress import Progress

_BATCH_FACTS = 100_000

_CREATE_ENTITIES = "UNWIND $rows AS row CREATE (n:Entity:$($kind)) SET n = row"
_UPDATE_ENTITIES = """
UNWIND $rows AS row MATCH (n:Entity {id: row[0]})
SET n += row[1] REMOVE n:$(row[2]) SET n:$($kind)
"""
_UPDATE_CONCENTRATIONS = """
UNWIND $rows AS row MATCH (n:Entity {id: row[0]})
FOREACH (c IN [(n)-[:HAS_CONCENTRATION]->(c) WHERE c.key IN row[2] | c] | DETACH DELETE c)
FOREACH (found IN row[1] | CREATE (n)-[:HAS_CONCENTRATION]->(c:Concentration) SET c = found)
"""
# Each entity is looked up once, and facts refer to it by position. Replanning would take a sixth
# of the time, so it is skipped, and the lists come in one map so that their sizes cause none.
_EACH_FACT = """
CYPHER replan=skip
WITH [id IN $batch.ids | COLLECT { MATCH (n:Entity {id: id}) USING INDEX n:Entity(id) RETURN n }[0]]
  AS nodes
UNWIND range(0, size($batch.heads) - 1) AS i
WITH i, nodes[$batch.heads[i]] AS h, nodes[$batch.tails[i]] AS t
"""
_STORED_FACT = f"""{_EACH_FACT}
MATCH (h)-[r]->(t) WHERE type(r) = $batch.type AND r.sources IS NOT NULL"""
_CREATE = _EACH_FACT + "CREATE (h)-[r:$($batch.type) {sources: [$source]}]->(t)"
_UPDATE = _STORED_FACT + " SET r.sources = [s IN r.sources WHERE s <> $source] + $source"
_WITHDRAW = f"""{_STORED_FACT}
SET r.sources = [s IN r.sources WHERE s <> $source] WITH r WHERE r.sources = [] DELETE r
"""


def warm_query_cache(database: Database) -> None:
    """Have the server plan and cache the write queries, which changes no data."""
    with database.session() as session:
        for query in (_CREATE_ENTITIES, _UPDATE_CONCENTRATIONS, _UPDATE_ENTITIES):
            session.run(f"EXPLAIN {query}").consume()


def write_plan(plan: Plan, lease: Lease, progress: Progress) -> None:
    """Write a plan's entities, and then its facts."""
    written = 0
    for changes in plan.entity_changes():
        _write_entities(lease, plan.stage, changes)
        written += len(changes)
        progress("Writing entities", written)
    lease.alter(CREATE_NAME_INDEX)
    write_facts(lease, plan.stage, plan.facts, progress)


def _write_entities(lease: Lease, stage: Stage, changes: Sequence[EntityChange]) -> None:
    statements: dict[tuple[str, str], list[Any]] = defaultdict(list)
    concentration_rows = []
    for change in changes:
        entity_id = stage.ids.texts[change.entity]
        if change.stored_kind is None:
            statements[_CREATE_ENTITIES, change.kind].append(change.properties)
        else:
            row = [entity_id, change.properties, str(change.stored_kind)]
            statements[_UPDATE_ENTITIES, change.kind].append(row)
        if change.new_concentrations or change.stale_concentrations:
            concentration_rows.append(
                [entity_id, change.new_concentrations, change.stale_concentrations]
            )

    def work(tx: Transaction) -> None:
        for (query, kind), rows in statements.items():
            tx.run(query, rows=rows, kind=str(kind)).consume()
        if concentration_rows:
            tx.run(_UPDATE_CONCENTRATIONS, rows=concentration_rows).consume()

    if changes:
        lease.writing(work)


def write_facts(lease: Lease, stage: Stage, changes: FactChanges, progress: Progress) -> None:
    """Create, update and withdraw facts, with one transaction for each batch."""
    steps = ((_CREATE, changes.created), (_UPDATE, changes.updated), (_WITHDRAW, changes.withdrawn))
    done, total = 0, sum(len(facts) for _, facts in steps)
    for query, facts in steps:
        for start in range(0, len(facts), _BATCH_FACTS):
            batch = facts[start : start + _BATCH_FACTS]
            lease.writing(partial(_write_batch, query, stage, batch))
            done += len(batch)
            progress("Writing facts", done, total)


def _write_batch(query: str, stage: Stage, batch: pd.DataFrame, tx: Transaction) -> None:
    for relation in np.unique(batch["relation"]).tolist():
        facts = batch[batch["relation"] == relation]
        entities, ends = np.unique(facts[["head", "tail"]].to_numpy(), return_inverse=True)
        details = None
        if query == _UPDATE or facts["details"].any():
            texts = (stage.details.texts[number] for number in facts["details"])
            details = [dict.fromkeys(FACT) | orjson.loads(text) for text in texts]
        columns = {
            "ids": [stage.ids.texts[entity] for entity in entities.tolist()],
            "heads": ends[:, 0].tolist(),
            "tails": ends[:, 1].tolist(),
            "type": str(stage.relations.texts[relation]),
            "details": details,
        }
        statement = query if details is None else query + " SET r += $batch.details[i]"
        tx.run(statement, batch=columns, source=stage.source).consume()
