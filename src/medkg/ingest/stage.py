"""This module defines the stage, which holds what a reader found until all of it is checked.

Entities are spilled to disk as Arrow batches. Ids are numbered, so that facts are integer columns.
Besides its properties, an entity may have the `kind` that a table states for it, and a
`default_name` that is used if no source gives it a name.
"""

import gc
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa

from medkg.errors import InputError
from medkg.graph_schema.identifiers import entity_id
from medkg.graph_schema.kinds import Kind
from medkg.io.images import content_hash, read_image
from medkg.io.text import name_key

MAX_ID_BYTES = 2000  # Neo4j's index takes keys of about 8 kB
MAX_RELATIONS = 10_000  # its store takes 65,536 types, and never frees one
NO_RECORD = -1
_BATCH_BYTES = 8 << 20
_SCHEMA = pa.schema([("properties", pa.large_string())])

Properties = dict[str, Any]


@dataclass(slots=True)
class StagedRow:
    """A staged row is one record or one mention of an entity.

    A record describes its entity and owns facts. A mention only names an entity in a fact.
    """

    entity: int
    kind: Kind
    is_record: bool
    date: str | None


@dataclass(frozen=True)
class AccessionClaim:
    """An accession claim is a record's statement that `old` is a former accession of `primary`."""

    old: str
    primary: str
    date: str | None


class Numbering(dict[str, int]):
    """A numbering maps strings to consecutive integers, and adds any string that it lacks.

    `texts` maps the integers back to the strings.
    """

    def __init__(self) -> None:
        self.texts: list[str] = []

    def __missing__(self, text: str) -> int:
        self.texts.append(text)
        number = self[text] = len(self)
        return number


class Stage:
    """A stage holds the entities, facts and images that one load has read for one source."""

    def __init__(self, source: str, folder: Path) -> None:
        self.source = source
        self.ids, self.relations = Numbering(), Numbering()
        self.details = Numbering()  # facts' properties, as JSON
        self.details["{}"]  # number 0 stands for a fact with no properties
        self.rows: list[StagedRow] = []
        self.claims: dict[int, Sequence[str]] = {}  # the former accessions, by row number
        self.images: dict[str, Path] = {}
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.has_records = True  # False for triples that come without an entities table
        self._path = folder / f"{id(self)}.arrow"
        self._writer = pa.ipc.new_stream(str(self._path), _SCHEMA)
        self._pending: list[str] = []
        self._pending_bytes = 0
        self._mentioned: set[int] = set()
        self._tails = array("i")
        self._runs = array("i")  # record, head, relation, details and count of each run of tails
        self._frames: list[pd.DataFrame] = []

    def add_record(self, kind: Kind, properties: Properties, date: str | None = None) -> int:
        """Add a record and return its row number, which identifies it as the owner of facts."""
        if former := properties.get("secondary_accessions"):
            self.claims[len(self.rows)] = former
        self._add(
            StagedRow(self.ids[properties["id"]], kind, True, date), _properties_json(properties)
        )
        return len(self.rows) - 1

    def add_mention(self, kind: Kind, properties: Properties) -> int:
        """Add an entity that facts refer to, and return its number."""
        entity, payload = self.ids[properties["id"]], _properties_json(properties)
        if (digest := hash(payload)) not in self._mentioned:
            self._mentioned.add(digest)
            self._add(StagedRow(entity, kind, False, None), payload)
        return entity

    def add_concept(self, kind: Kind, name: str, **properties: Any) -> int:
        """Mention an entity that is known by its name alone."""
        return self.add_mention(
            kind, {"id": entity_id(kind, name_key(name)), "name": name, **properties}
        )

    def add_image(self, path: Path) -> str:
        """Check an image and return the content hash under which the load will store it."""
        read_image(path)
        digest = content_hash(path)
        self.images[digest] = path
        return digest

    def add_facts(
        self,
        record: int,
        head: int,
        relation: str,
        tails: list[int],
        details: Properties | None = None,
    ) -> None:
        """Add a fact from `head` to each tail, with `details` as the facts' properties.

        `record` is the row number of the record that states the facts, or `NO_RECORD`.
        """
        if tails:
            number = self.details[details_json(details)] if details else 0
            self._runs.fromlist([record, head, self.relations[relation], number, len(tails)])
            self._tails.fromlist(tails)

    def add_pairs(self, record: int, relation: str, pairs: Iterable[tuple[int, int]]) -> None:
        """Add a fact for each pair of a head and a tail."""
        number = self.relations[relation]
        for head, tail in pairs:
            self._runs.fromlist([record, head, number, 0, 1])
            self._tails.append(tail)

    def add_fact_columns(self, heads: Any, relations: Any, tails: Any) -> None:
        """Add facts that belong to no record, from arrays of numbers."""
        columns = {"record": NO_RECORD, "head": heads, "relation": relations, "details": 0}
        self._frames.append(pd.DataFrame({**columns, "tail": tails}, dtype=np.int32))

    def finish(self) -> None:
        """Close the stage for writing, and refuse ids or relations that Neo4j cannot hold."""
        self._flush()
        self._writer.close()
        for text in (*self.ids, *self.relations):
            if len(text.encode()) > MAX_ID_BYTES:
                raise InputError(f"{text[:40]!r}... is over the limit of {MAX_ID_BYTES:,} bytes")
        if len(self.relations) > MAX_RELATIONS:
            raise InputError(
                f"{len(self.relations):,} relations are over the limit of {MAX_RELATIONS:,}: "
                "are the columns in the order head, relation, tail?"
            )

    def facts(self) -> pd.DataFrame:
        """Return all facts, with repeats, as `record`, `head`, `relation`, `details`, `tail`."""
        runs = np.frombuffer(self._runs, np.int32).reshape(-1, 5)
        names = ("record", "head", "relation", "details")
        columns = {name: np.repeat(runs[:, i], runs[:, 4]) for i, name in enumerate(names)}
        columns["tail"] = np.frombuffer(self._tails, np.int32)
        return pd.concat([pd.DataFrame(columns, copy=False), *self._frames], ignore_index=True)

    def payloads(self) -> Iterator[str]:
        """Yield each row's properties as JSON, in the order of `rows`."""
        with pa.OSFile(str(self._path)) as file:
            for batch in pa.ipc.open_stream(file):
                yield from batch.column(0).to_pylist()

    def _add(self, row: StagedRow, payload: str) -> None:
        self.rows.append(row)
        self._pending.append(payload)
        self._pending_bytes += len(payload)
        if self._pending_bytes > _BATCH_BYTES:
            self._flush()

    def _flush(self) -> None:
        self._writer.write_batch(pa.record_batch([self._pending], _SCHEMA))
        self._pending, self._pending_bytes = [], 0


@contextmanager
def no_cycle_collection() -> Iterator[None]:
    """Pause the garbage collector, for work that makes millions of objects and no cycles."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def without_empty_values(properties: Properties) -> Properties:
    """Return the properties without empty values. Zero and false are not empty."""
    return {key: value for key, value in properties.items() if value or value == 0}


def details_json(details: Properties) -> str:
    """Return a fact's properties as JSON that is the same whenever they are equal."""
    return orjson.dumps(without_empty_values(details), option=orjson.OPT_SORT_KEYS).decode()


def _properties_json(properties: Properties) -> str:
    """Return the properties as JSON, with no-break spaces replaced by plain ones."""
    # The result is decoded because each bytes object from orjson keeps a buffer of a few kilobytes.
    return orjson.dumps(without_empty_values(properties)).decode().replace("\xa0", " ")
