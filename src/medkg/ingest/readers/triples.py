"""This module stages any file of triples, with an optional table of entities."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medkg.errors import InputError
from medkg.graph_schema.identifiers import (
    implied_kind,
    implied_name,
    is_hmdb_accession,
    parse_kind,
    relation_type,
)
from medkg.ingest.stage import Properties, Stage
from medkg.io.columns import Columns
from medkg.io.entity_tables import read_entities
from medkg.io.tables import LIST_SEPARATOR
from medkg.io.text import name_key
from medkg.io.triple_files import read_triples


@dataclass(frozen=True)
class TripleOptions:
    """These options say how to read a triples file, as in `kg.ingest.triples`."""

    entities: Path | None = None
    header: bool | None = None
    columns: tuple[str, ...] = ()
    prefix: str = ""

    def id_of(self, label: str) -> str:
        """Return the label with the prefix. HMDB accessions are universal, so they take none."""
        if not self.prefix or is_hmdb_accession(label):
            return label
        return self.prefix + ":" * self.prefix[-1].isalnum() + label


def read_triple_files(stage: Stage, path: Path, options: TripleOptions) -> None:
    """Stage the triples at `path`, and the entities table if the options name one."""
    triples = read_triples(path, options.header, columns=options.columns)
    _note_unused(stage, triples)
    stage.skipped["negated rows"] += triples.negated
    if not (options.columns or triples.table.header) and triples.roles["relation"] != 1:
        order = ", ".join(sorted(triples.roles, key=triples.roles.__getitem__))
        stage.notes.append(f"The columns of {path.name} were read as {order}.")
    if options.entities:
        _stage_entities(stage, read_entities(options.entities), options)
    stage.has_records = options.entities is not None

    def entity(label: str) -> int:
        if (key := options.id_of(label)) in stage.ids:
            return stage.ids[key]
        return stage.add_mention(
            implied_kind(label), {"id": key, "default_name": implied_name(label)}
        )

    stage.add_fact_columns(
        _encode_labels(triples["head"], entity),
        _encode_labels(triples["relation"], lambda label: stage.relations[relation_type(label)]),
        _encode_labels(triples["tail"], entity),
    )
    _note_look_alikes(stage)


def _note_look_alikes(stage: Stage) -> None:
    """Report ids such as `Tp53` and `TP53`, which stay apart because they may be two things."""
    first_spellings: dict[str, str] = {}
    pairs = [
        (first, label)
        for label in stage.ids
        if (first := first_spellings.setdefault(name_key(label), label)) != label
    ]
    if pairs:
        example = " and ".join(map(repr, pairs[0]))
        stage.skipped[f"merges of ids that differ in case or symbols, like {example}"] = len(pairs)


def _encode_labels(column: pa.ChunkedArray, number: Callable[[str], int]) -> NDArray[np.int32]:
    labels = pc.unique(column)
    numbers = np.array([number(label) for label in labels.to_pylist()], np.int32)
    return np.asarray(numbers[pc.index_in(column, labels).to_numpy()])


def _stage_entities(stage: Stage, entities: Columns, options: TripleOptions) -> None:
    _note_unused(stage, entities)
    rows = (row for part in pa.table(entities.by_role).to_batches(5000) for row in part.to_pylist())
    for number, row in enumerate(rows):
        label = row["id"]
        properties: Properties = row | {"id": options.id_of(label)}
        try:
            if row.get("kind"):
                properties["kind"] = parse_kind(row["kind"])
            if row.get("image"):
                properties["image"] = stage.add_image(entities.table.path.parent / row["image"])
        except InputError as error:
            raise InputError(f"{entities.table.place(number)}: {error}") from error
        aliases = map(str.strip, properties.pop("aliases", "").split(LIST_SEPARATOR))
        properties["synonyms"] = list(filter(None, aliases))
        properties["default_name"] = implied_name(label)
        stage.add_record(properties.get("kind") or implied_kind(label), properties)


def _note_unused(stage: Stage, columns: Columns) -> None:
    name = columns.table.path.name
    stage.skipped[f"title rows in {name}"] += columns.table.titles
    for column in columns.unused:
        stage.skipped[f"cells of column {column!r} in {name}"] += len(columns.table.lines)
