"""Reads a folder of train, valid and test files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from medkg.embeddings.data.triples import Ints
from medkg.embeddings.encoders.cache import Contents
from medkg.errors import InputError
from medkg.graph_schema import MODALITIES
from medkg.io.images import content_hash
from medkg.io.split_files import find_split_file
from medkg.io.tables import read_table
from medkg.io.triple_files import Columns, read_entities, read_triples

_SUFFIXES = [end + packed for end in (".tsv", ".txt", ".csv") for packed in ("", ".gz")]
_SUFFIXES += [".parquet"]


@dataclass(frozen=True)
class Dataset:
    """A dataset holds its splits as arrays of numbers, and its entities' content.

    The first `candidate_count` entities are ranked. The rest are the heads of the cold split, which
    training never sees.
    """

    entities: list[str]
    relations: list[str]
    candidate_count: int
    splits: dict[str, Ints]  # train, valid, test and cold
    contents: Contents
    images: dict[str, Path]


def read_dataset(folder: Path) -> Dataset:
    """Read the folder's splits, and its table of entities if it has one."""
    files: dict[str, Columns] = {}
    for split in ("train", "valid", "test", "cold"):
        if path := find_split_file(folder, split, _SUFFIXES):
            files[split] = read_triples(path, training=files.get("train"))
        elif split != "cold":
            raise InputError(f"{folder}: no {split}.tsv or {split}.txt, gzipped or not")
    columns = {split: file.by_role for split, file in files.items()}
    ranked = [(split, end) for split in columns for end in ("head", "tail")]
    cold_heads = [ranked.pop(ranked.index(("cold", "head")))] if "cold" in columns else []

    def distinct(parts: list[tuple[str, str]]) -> pa.Array:
        chunks = [chunk for split, role in parts for chunk in columns[split][role].chunks]
        return pc.unique(pa.chunked_array(chunks))

    entities = distinct(ranked + cold_heads)
    relations = distinct([(split, "relation") for split in columns])
    splits = {"cold": np.empty((0, 3), np.int64)}
    for split, roles in columns.items():
        labels = {"head": entities, "relation": relations, "tail": entities}
        numbers = [pc.index_in(roles[role], known).to_numpy() for role, known in labels.items()]
        splits[split] = np.stack(numbers, 1).astype(np.int64)
    for split in ("train", "valid"):
        splits[split] = pd.DataFrame(splits[split]).drop_duplicates().to_numpy(copy=True)
    contents, images = _read_contents(folder, entities)
    count = len(distinct(ranked))
    return Dataset(entities.to_pylist(), relations.to_pylist(), count, splits, contents, images)


def _read_contents(folder: Path, entities: pa.Array) -> tuple[Contents, dict[str, Path]]:
    if path := find_split_file(folder, "entities", _SUFFIXES):
        columns = read_entities(path).by_role
    elif path := find_split_file(folder, "entity2text", _SUFFIXES):
        table = read_table(path, lambda cells: False)
        if len(table.columns) != 2:
            raise InputError(f"{table.place(0)}: expected two columns, an id and its text")
        columns = dict(zip(("id", "text"), table.columns, strict=True))
    else:
        return {}, {}
    rows = pc.index_in(entities, columns["id"].combine_chunks())
    if rows.null_count == len(rows):
        raise InputError(f"{path}: none of its ids occurs in the triples")
    contents = {
        name: columns[name].take(rows).to_pylist() for name in MODALITIES if name in columns
    }
    images = {}
    for row, name in enumerate(contents.get("image", [])):
        if name:
            if not (folder / name).is_file():
                raise InputError(f"{path}: the image {name!r} does not exist")
            contents["image"][row] = digest = content_hash(folder / name)
            images[digest] = folder / name
    return contents, images
