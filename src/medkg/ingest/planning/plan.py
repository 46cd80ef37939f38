"""The difference between a stage and the graph. Bolt and the bulk importer both write it."""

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
from medkg.ingest.planning.accessions import redirects
from medkg.ingest.planning.fact_changes import FactChanges, compare_facts
from medkg.ingest.planning.stored_graph import StoredEntity, StoredGraph
from medkg.ingest.stage import Claim, Properties, Row, Stage
from medkg.results import LoadReport

_BATCH_ENTITIES = 4000
_BATCH_BYTES = 16 << 20


class _Use(IntEnum):
    """What becomes of a staged row, in the order in which an entity's rows are applied."""

    REPLACES = 0
    ADDS = 1
    NAMES = 2
    FACTS_ONLY = 3  # an undated record of a merged accession
    SKIPPED = 4


_Offer = tuple[_Use, Row, Properties]


@dataclass(frozen=True)
class EntityChange:
    entity: int
    kind: str
    stored_kind: str | None  # None for an entity that is new
    properties: Properties  # None removes one
    new_concentrations: list[Properties]
    stale_concentrations: list[str]


class Plan:
    """With `replace`, the source ends up holding exactly what is staged, whatever the dates."""

    def __init__(
        self, stage: Stage, stored: StoredGraph, replace: bool, report: LoadReport
    ) -> None:
        self.stage, self.stored, self.replace, self.report = stage, stored, replace, report
        self._former_ids = stored.ids_from(stage.source) if replace else []
        described = {stage.ids.texts[row.entity] for row in stage.rows if row.is_record}
        former = {old for olds in stage.claims.values() for old in olds}
        self._dates = stored.dates([*described | former], stage.source)
        self._users_own = stored.users_own(list(described))
        if replace:
            self._dates = dict.fromkeys(self._dates)
        self._uses = self._judge_records()
        self._is_newer = _Use.SKIPPED not in self._uses and any(
            row.date > (self._dates.get(stage.ids.texts[row.entity]) or row.date)
            for row in stage.rows
            if row.date
        )
        primaries = self._follow_merges()
        self.merges = {old: new for old, new in primaries.items() if old in self._dates}
        self.facts = self._plan_facts(primaries)
        report.records += sum(row.is_record for row in stage.rows)

    def _judge_records(self) -> list[_Use]:
        rows, texts = self.stage.rows, self.stage.ids.texts
        uses = [_Use.ADDS if row.is_record else _Use.NAMES for row in rows]
        newest: dict[int, int] = {}
        for number, row in enumerate(rows):
            if row.date:
                uses[number] = _Use.SKIPPED
                identity = texts[row.entity]
                if row.date >= (self._dates.get(identity) or ""):
                    rival = newest.get(row.entity)
                    if rival is None or row.date >= (rows[rival].date or ""):
                        newest[row.entity] = number
        for entity, number in newest.items():
            uses[number] = _Use.ADDS if texts[entity] in self._users_own else _Use.REPLACES
        self.report.skipped["records older than another of their accession"] += uses.count(
            _Use.SKIPPED
        )
        return uses

    def _follow_merges(self) -> dict[str, str]:
        stage, texts = self.stage, self.stage.ids.texts
        dates = dict(self._dates)
        claims = []
        for number, (row, use) in enumerate(zip(stage.rows, self._uses, strict=True)):
            if use < _Use.NAMES:
                identity = texts[row.entity]
                dates[identity] = row.date or dates.get(identity)
                olds = stage.claims.get(number, ())
                claims += [Claim(old, identity, row.date) for old in olds if self._in_use(old)]
        replaced = {stage.ids.texts[entity] for entity in self._replaced_entities()}
        claims += [
            claim
            for claim in self.stored.claims(stage.source if self.replace else None)
            if self._in_use(claim.old) and claim.primary not in replaced
        ]
        primaries = redirects(claims, dates)
        for number, row in enumerate(stage.rows):
            if texts[row.entity] in primaries and self._uses[number] != _Use.SKIPPED:
                self._uses[number] = _Use.SKIPPED if row.date else _Use.FACTS_ONLY
                self.report.skipped["records of a merged accession"] += bool(row.date)
        return primaries

    def _in_use(self, accession: str) -> bool:
        return accession in self.stage.ids or accession in self._dates

    def _replaced_entities(self) -> list[int]:
        pairs = zip(self.stage.rows, self._uses, strict=True)
        return [row.entity for row, use in pairs if use == _Use.REPLACES]

    def _plan_facts(self, primaries: dict[str, str]) -> FactChanges:
        ids, facts = self.stage.ids, self.stage.facts()
        # The extra last place is where NO_RECORD, which is -1, looks.
        uses = np.array([*self._uses, _Use.ADDS], np.int8)[facts.pop("record")]
        if (uses == _Use.SKIPPED).any():
            facts = facts[uses != _Use.SKIPPED]
        if moved := {ids[old]: ids[new] for old, new in primaries.items() if old in ids}:
            current = np.arange(len(ids), dtype=np.int32)
            current[list(moved)] = list(moved.values())
            facts = facts.assign(head=current[facts["head"]], tail=current[facts["tail"]])
        self._linked = set(pd.unique(facts["head"]).tolist() + pd.unique(facts["tail"]).tolist())
        owners = [ids[old] for old in self._former_ids] or self._replaced_entities()
        return compare_facts(self.stage, self.stored, facts, owners, self.replace, self.report)

    def entity_changes(self) -> Iterator[list[EntityChange]]:
        """Batches of changes, each worked out just before it is written."""
        texts = self.stage.ids.texts
        for batch in self._offers():
            stored = self.stored.entities([texts[entity] for entity in batch])
            changes = (
                self._change(entity, offers, stored.get(texts[entity]))
                for entity, offers in batch.items()
            )
            yield [change for change in changes if change]

    def _offers(self) -> Iterator[dict[int, list[_Offer]]]:
        """Each entity once, with all of its rows."""
        stage = self.stage
        wanted = [
            use < _Use.NAMES or (use == _Use.NAMES and row.entity in self._linked)
            for row, use in zip(stage.rows, self._uses, strict=True)
        ]
        remaining = Counter(
            row.entity for row, want in zip(stage.rows, wanted, strict=True) if want
        )
        # With no rows of their own: primaries that inherit facts, and what `replace` drops.
        others = list((self._linked | {stage.ids[old] for old in self._former_ids}) - {*remaining})
        waiting: dict[int, list[_Offer]] = defaultdict(list)
        batch, size = {}, 0
        rows = zip(stage.rows, self._uses, wanted, stage.payloads(), strict=True)
        for row, use, want, payload in rows:
            if want:
                waiting[row.entity].append((use, row, orjson.loads(payload)))
                remaining[row.entity] -= 1
                size += len(payload)
                if not remaining[row.entity]:
                    batch[row.entity] = sorted(waiting.pop(row.entity), key=lambda offer: offer[0])
                if len(batch) == _BATCH_ENTITIES or size > _BATCH_BYTES:
                    yield batch
                    batch, size = {}, 0
        yield batch
        for start in range(0, len(others), _BATCH_ENTITIES):
            yield {entity: [] for entity in others[start : start + _BATCH_ENTITIES]}

    def _change(
        self, entity: int, offers: list[_Offer], stored: StoredEntity | None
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
            found["key"]: found
            for _, _, offered in offers
            for found in offered.pop("concentrations", ())
        }
        resets = self._merge_offers(node, offers)
        if offers or entity in self._linked:
            node["sources"] = sorted({*before.get("sources", ()), source})
        kinds = (*(row.kind for _, row, _ in offers), implied_kind(node["id"]))
        kind = node.pop("kind", None) or next((k for k in kinds if k != Kind.CONCEPT), Kind.CONCEPT)
        node_properties.derive(node, before)
        kept = set(stored.concentrations if stored else ())
        new = [found for key, found in concentrations.items() if key not in kept]
        stale = list(kept - concentrations.keys()) if resets else []
        if stored:
            node = {key: node.get(key) for key in node | before if node.get(key) != before.get(key)}
            if not (node or new or stale or kind != stored.kind):
                return None
        # What `replace` drops is counted once it is known whether anything still needs it.
        (report.changed if stored else report.added)["entities"] += bool(offers)
        report.added["concentrations"] += len(new)
        report.removed["concentrations"] += len(stale)
        return EntityChange(entity, kind, stored.kind if stored else None, node, new, stale)

    def _merge_offers(self, node: Properties, offers: list[_Offer]) -> bool:
        """Apply an entity's rows to its node, and tell whether its record was made anew."""
        source, own = self.stage.source, set[str]()
        is_alone = node.get("sources") == [source]
        withdraws = self.replace and self.stage.has_records
        resets = withdraws and node.get("record_source") == source
        if withdraws or not node.get("record_date") or node["record_source"] != source:
            own = node_properties.own_properties(node, source)
        # A mention has no date, so it corrects only in a load that brings the source up to date.
        mentions_correct = (
            is_alone and (withdraws or self._is_newer) and (resets or "record_source" not in node)
        )
        if withdraws and node:
            node_properties.withdraw(node, source)
        for use, row, offered in offers:
            default_name = offered.pop("default_name", None)
            if use == _Use.REPLACES:
                node_properties.replace(node, offered, source, row.date)
                resets = True
            elif row.is_record:
                refused = node_properties.add(node, offered, source, True, own)
                self.report.skipped["values that differ from another record's"] += refused
            else:
                node_properties.add(
                    node, offered, source, False, offered if mentions_correct else ()
                )
            if default_name:
                node.setdefault("name", default_name)
            # Within one load, the first value of a property stands.
            own, mentions_correct = own - offered.keys(), False
        return resets
