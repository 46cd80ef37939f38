"""Any triples, with an optional table of entities."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medkg.errors import InputError
from medkg.graph_schema.kinds import Kind
from medkg.ingest.stage import Properties, Stage
from medkg.names import find_kind, name_key, padded_accession, parse_kind, relation_type
from medkg.tables import LIST_SEPARATOR
from medkg.triple_files import Columns, read_entities, read_triples


def read_triple_files(stage: Stage, path: Path, entities: Path | None, header: bool | None) -> None:
    triples = read_triples(path, header)
    _note_unused(stage, triples)
    if entities:
        _read_entities(stage, read_entities(entities))

    def entity(label: str) -> int:
        if label in stage.ids:
            return stage.ids[label]
        return stage.mention(_implied_kind(label), {"id": label, "name": _implied_name(label)})

    stage.add_fact_columns(
        _numbered(triples["head"], entity),
        _numbered(triples["relation"], lambda label: stage.relations[relation_type(label)]),
        _numbered(triples["tail"], entity),
    )
    _note_look_alikes(stage)


def _note_look_alikes(stage: Stage) -> None:
    """Ids are kept as given, since `Tp53` and `TP53` may be two things, but not silently."""
    first_spellings: dict[str, str] = {}
    pairs = [
        (first, label)
        for label in stage.ids
        if (first := first_spellings.setdefault(name_key(label), label)) != label
    ]
    if pairs:
        example = " and ".join(map(repr, pairs[0]))
        stage.skipped[f"merges of ids that differ in case or symbols, like {example}"] = len(pairs)


def _numbered(column: pa.ChunkedArray, number: Callable[[str], int]) -> NDArray[np.int32]:
    labels = pc.unique(column)
    numbers = np.array([number(label) for label in labels.to_pylist()], np.int32)
    return np.asarray(numbers[pc.index_in(column, labels).to_numpy()])


def _read_entities(stage: Stage, entities: Columns) -> None:
    _note_unused(stage, entities)
    rows = (row for part in pa.table(entities.by_role).to_batches(5000) for row in part.to_pylist())
    for number, row in enumerate(rows):
        properties: Properties = row
        try:
            kind = row.pop("kind", None)
            kind = parse_kind(kind) if kind else _implied_kind(row["id"])
            if row.get("image"):
                properties["image"] = stage.image(entities.table.path.parent / row["image"])
        except InputError as error:
            raise InputError(f"{entities.table.place(number)}: {error}") from error
        aliases = map(str.strip, row.pop("aliases", "").split(LIST_SEPARATOR))
        properties["synonyms"] = list(filter(None, aliases))
        properties["name"] = row.get("name") or _implied_name(row["id"])
        stage.record(kind, properties)


def _note_unused(stage: Stage, columns: Columns) -> None:
    name = columns.table.path.name
    stage.skipped[f"title rows in {name}"] += columns.table.titles
    for column in columns.unused:
        stage.skipped[f"cells of column {column!r} in {name}"] += len(columns.table.lines)


def _implied_kind(label: str) -> Kind:
    if (padded_accession(label) or "").startswith("HMDB"):
        return Kind.METABOLITE
    prefix, colon, _ = label.partition(":")
    return (colon and find_kind(prefix)) or Kind.CONCEPT


def _implied_name(label: str) -> str:
    """`disease:Gout` is called Gout."""
    prefix, _, rest = label.partition(":")
    return rest.lstrip(":") if rest.lstrip(":") and find_kind(prefix) else label
