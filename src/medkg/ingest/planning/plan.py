"""This module plans a load. The Bolt writer and the bulk importer both apply the same plan."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import orjson
import pandas as pd

from medkg.graph_schema.identifiers import implied_kind
from medkg.graph_schema.kinds import Kind
from medkg.ingest.planning import node_properties
from medkg.ingest.planning.accessions import primary_accessions
from medkg.ingest.planning.fact_changes import FactChanges, compare_facts
from medkg.ingest.planning.stored_graph import StoredEntity, StoredGraph
from medkg.ingest.stage import AccessionClaim, Properties, Stage, StagedRow
from medkg.results import LoadReport

_BATCH_ENTITIES = 4000
_BATCH_BYTES = 16 << 20


class _RowAction(IntEnum):
    """An action says what becomes of a staged row. An entity's rows are applied in this order."""

    REPLACES = 0  # the newest dated record, which replaces the stored one
    ADDS = 1  # an undated record, which adds to what is stored
    MENTIONS = 2  # a mention
    FACTS_ONLY = 3  # an undated record of a merged accession
    SKIPPED = 4


_ParsedRow = tuple[_RowAction, StagedRow, Properties]


@dataclass(frozen=True)
class EntityChange:
    """An entity change holds what must be written to one node and to its concentrations."""

    entity: int
    kind: str
    stored_kind: str | None  # None for an entity that is new
    properties: Properties  # only those that change; a value of None removes the property
    new_concentrations: list[Properties]
    stale_concentrations: list[str]  # the keys of those to delete


class Plan:
    """A plan is the difference between a stage and the graph.

    With `replace`, the source ends up holding exactly what is staged, whatever the records' dates.
    `facts` holds the changes to facts, and `merges` maps stored accessions to their new primaries.
    """

    def __init__(
        self, stage: Stage, stored: StoredGraph, replace: bool, report: LoadReport
    ) -> None:
        self.stage, self.stored, self.replace, self.report = stage, stored, replace, report
        self._former_ids = stored.ids_from(stage.source) if replace else []
        described = {stage.ids.texts[row.entity] for row in stage.rows if row.is_record}
        former = {old for old_accessions in stage.claims.values() for old in old_accessions}
        self._dates = stored.dates([*described | former], stage.source)
        self._user_created = stored.user_created_ids(list(described))
        if replace:
            self._dates = dict.fromkeys(self._dates)
        self._actions = self._choose_actions()
        self._is_newer = _RowAction.SKIPPED not in self._actions and any(
            row.date > (self._dates.get(stage.ids.texts[row.entity]) or row.date)
            for row in stage.rows
            if row.date
        )
        primaries = self._resolve_merges()
        self.merges = {old: new for old, new in primaries.items() if old in self._dates}
        self.facts = self._plan_facts(primaries)
        report.records += sum(row.is_record for row in stage.rows)

    def _choose_actions(self) -> list[_RowAction]:
        rows, texts = self.stage.rows, self.stage.ids.texts
        actions = [_RowAction.ADDS if row.is_record else _RowAction.MENTIONS for row in rows]
        newest: dict[int, int] = {}
        for number, row in enumerate(rows):
            if row.date:
                actions[number] = _RowAction.SKIPPED
                accession = texts[row.entity]
                if row.date >= (self._dates.get(accession) or ""):
                    previous = newest.get(row.entity)
                    if previous is None or row.date >= (rows[previous].date or ""):
                        newest[row.entity] = number
        for entity, number in newest.items():
            actions[number] = (
                _RowAction.ADDS if texts[entity] in self._user_created else _RowAction.REPLACES
            )
        self.report.skipped["records older than another of their accession"] += actions.count(
            _RowAction.SKIPPED
        )
        return actions

    def _resolve_merges(self) -> dict[str, str]:
        """Return the primary of each merged accession, and set aside the records of old ones."""
        stage, texts = self.stage, self.stage.ids.texts
        dates = dict(self._dates)
        claims = []
        for number, (row, action) in enumerate(zip(stage.rows, self._actions, strict=True)):
            if action < _RowAction.MENTIONS:
                accession = texts[row.entity]
                dates[accession] = row.date or dates.get(accession)
                old_accessions = stage.claims.get(number, ())
                claims += [
                    AccessionClaim(old, accession, row.date)
                    for old in old_accessions
                    if self._in_use(old)
                ]
        replaced = {stage.ids.texts[entity] for entity in self._replaced_entities()}
        claims += [
            claim
            for claim in self.stored.claims(stage.source if self.replace else None)
            if self._in_use(claim.old) and claim.primary not in replaced
        ]
        primaries = primary_accessions(claims, dates)
        for number, row in enumerate(stage.rows):
            if texts[row.entity] in primaries and self._actions[number] != _RowAction.SKIPPED:
                self._actions[number] = _RowAction.SKIPPED if row.date else _RowAction.FACTS_ONLY
                self.report.skipped["records of a merged accession"] += bool(row.date)
        return primaries

    def _in_use(self, accession: str) -> bool:
        return accession in self.stage.ids or accession in self._dates

    def _replaced_entities(self) -> list[int]:
        pairs = zip(self.stage.rows, self._actions, strict=True)
        return [row.entity for row, action in pairs if action == _RowAction.REPLACES]

    def _plan_facts(self, primaries: dict[str, str]) -> FactChanges:
        ids, facts = self.stage.ids, self.stage.facts()
        # NO_RECORD is -1, so facts without a record index the extra last element.
        actions = np.array([*self._actions, _RowAction.ADDS], np.int8)[facts.pop("record")]
        if (actions == _RowAction.SKIPPED).any():
            facts = facts[actions != _RowAction.SKIPPED]
        if moved := {ids[old]: ids[new] for old, new in primaries.items() if old in ids}:
            current = np.arange(len(ids), dtype=np.int32)
            current[list(moved)] = list(moved.values())
            facts = facts.assign(head=current[facts["head"]], tail=current[facts["tail"]])
        self._linked = set(pd.unique(facts["head"]).tolist() + pd.unique(facts["tail"]).tolist())
        owners = [ids[old] for old in self._former_ids] or self._replaced_entities()
        return compare_facts(self.stage, self.stored, facts, owners, self.replace, self.report)

    def entity_changes(self) -> Iterator[list[EntityChange]]:
        """Yield the changes to entities in batches, each computed just before it is written."""
        texts = self.stage.ids.texts
        for batch in self._rows_by_entity():
            stored = self.stored.entities([texts[entity] for entity in batch])
            changes = (
                self._change(entity, entity_rows, stored.get(texts[entity]))
                for entity, entity_rows in batch.items()
            )
            yield [change for change in changes if change]

    def _rows_by_entity(self) -> Iterator[dict[int, list[_ParsedRow]]]:
        """Yield batches that map each entity, exactly once, to all of its staged rows."""
        stage = self.stage
        wanted = [
            action < _RowAction.MENTIONS
            or (action == _RowAction.MENTIONS and row.entity in self._linked)
            for row, action in zip(stage.rows, self._actions, strict=True)
        ]
        remaining = Counter(
            row.entity for row, is_wanted in zip(stage.rows, wanted, strict=True) if is_wanted
        )
        # Primaries that inherit facts, and entities that `replace` drops, have no staged rows.
        others = list((self._linked | {stage.ids[old] for old in self._former_ids}) - {*remaining})
        waiting: dict[int, list[_ParsedRow]] = defaultdict(list)
        batch, size = {}, 0
        rows = zip(stage.rows, self._actions, wanted, stage.payloads(), strict=True)
        for row, action, is_wanted, payload in rows:
            if is_wanted:
                waiting[row.entity].append((action, row, orjson.loads(payload)))
                remaining[row.entity] -= 1
                size += len(payload)
                if not remaining[row.entity]:
                    batch[row.entity] = sorted(
                        waiting.pop(row.entity), key=lambda parsed: parsed[0]
                    )
                if len(batch) == _BATCH_ENTITIES or size > _BATCH_BYTES:
                    yield batch
                    batch, size = {}, 0
        yield batch
        for start in range(0, len(others), _BATCH_ENTITIES):
            yield {entity: [] for entity in others[start : start + _BATCH_ENTITIES]}

    def _change(
        self, entity: int, entity_rows: list[_ParsedRow], stored: StoredEntity | None
    ) -> EntityChange | None:
        source, report = self.stage.source, self.report
        before = stored.properties if stored else {}
        if stored and "sources" not in before:
            report.skipped["changes to entities of your own"] += 1
            return None
        node = dict(before)
        if stored and stored.kind != Kind.CONCEPT:
            node["kind"] = stored.kind
        concentrations = {
            concentration["key"]: concentration
            for _, _, incoming in entity_rows
            for concentration in incoming.pop("concentrations", ())
        }
        record_replaced = self._merge_rows(node, entity_rows)
        if entity_rows or entity in self._linked:
            node["sources"] = sorted({*before.get("sources", ()), source})
        kinds = (*(row.kind for _, row, _ in entity_rows), implied_kind(node["id"]))
        kind = node.pop("kind", None) or next((k for k in kinds if k != Kind.CONCEPT), Kind.CONCEPT)
        node_properties.update_derived(node, before)
        kept = set(stored.concentrations if stored else ())
        new = [concentration for key, concentration in concentrations.items() if key not in kept]
        stale = list(kept - concentrations.keys()) if record_replaced else []
        if stored:
            node = {key: node.get(key) for key in node | before if node.get(key) != before.get(key)}
            if not (node or new or stale or kind != stored.kind):
                return None
        # What `replace` drops is counted once it is known whether anything still needs it.
        (report.changed if stored else report.added)["entities"] += bool(entity_rows)
        report.added["concentrations"] += len(new)
        report.removed["concentrations"] += len(stale)
        return EntityChange(entity, kind, stored.kind if stored else None, node, new, stale)

    def _merge_rows(self, node: Properties, entity_rows: list[_ParsedRow]) -> bool:
        """Apply an entity's rows to its node, and tell whether its record was replaced."""
        source, correctable = self.stage.source, set[str]()
        is_only_source = node.get("sources") == [source]
        withdraws = self.replace and self.stage.has_records
        record_replaced = withdraws and node.get("record_source") == source
        if withdraws or not node.get("record_date") or node["record_source"] != source:
            correctable = node_properties.properties_set_by(node, source)
        # A mention has no date, so it corrects only in a load that brings the source up to date.
        mentions_correct = (
            is_only_source
            and (withdraws or self._is_newer)
            and (record_replaced or "record_source" not in node)
        )
        if withdraws and node:
            node_properties.withdraw(node, source)
        for action, row, incoming in entity_rows:
            default_name = incoming.pop("default_name", None)
            if action == _RowAction.REPLACES:
                node_properties.replace(node, incoming, source, row.date)
                record_replaced = True
            elif row.is_record:
                refused = node_properties.add(node, incoming, source, True, correctable)
                self.report.skipped["values that differ from another record's"] += refused
            else:
                node_properties.add(
                    node, incoming, source, False, incoming if mentions_correct else ()
                )
            if default_name:
                node.setdefault("name", default_name)
            # Within one load, the first value of a property stands.
            correctable, mentions_correct = correctable - incoming.keys(), False
        return record_replaced
