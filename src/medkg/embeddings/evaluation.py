"""Training and scoring on split files, with no database."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from medkg.embeddings.answers import AnswerIndex, Ints, both_directions
from medkg.embeddings.devices import choose_device
from medkg.embeddings.encoding import Contents, encode_contents
from medkg.embeddings.leakage import count_overlap
from medkg.embeddings.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.trainer import Trained, TrainingData, train
from medkg.errors import InputError
from medkg.graph_schema import MODALITIES
from medkg.images import content_hash
from medkg.progress import Progress, silent
from medkg.results import Evaluation
from medkg.tables import read_table
from medkg.triple_files import Columns, read_entities, read_triples

_SUFFIXES = [end + packed for end in (".tsv", ".txt", ".csv") for packed in ("", ".gz")]


@dataclass(frozen=True)
class Dataset:
    """The first `candidate_count` entities are ranked; the rest are the cold split's heads."""

    entities: list[str]
    relations: list[str]
    candidate_count: int
    splits: dict[str, Ints]  # train, valid, test and cold
    contents: Contents
    images: dict[str, Path]


def read_dataset(folder: Path) -> Dataset:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    files: dict[str, Columns] = {}
    for split, *others in (("train",), ("valid", "dev"), ("test",), ("cold",)):
        if path := _find(folder, split, *others):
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


def _find(folder: Path, *stems: str) -> Path | None:
    names = {stem + suffix for stem in stems for suffix in (*_SUFFIXES, ".parquet")}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder}: both {found[0].name} and {found[1].name} are there: keep one")
    return found[0] if found else None


def _read_contents(folder: Path, entities: pa.Array) -> tuple[Contents, dict[str, Path]]:
    if path := _find(folder, "entities"):
        columns = read_entities(path).by_role
    elif path := _find(folder, "entity2text"):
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


def evaluate(
    dataset: Dataset, recipe: Recipe, options: RunOptions, home: Path, progress: Progress = silent
) -> Evaluation:
    """Training and stopping see neither the test nor the cold triples."""
    started, splits = time.perf_counter(), dataset.splits
    device = choose_device(options.device)
    encoded = encode_contents(
        dataset.contents, recipe, device, home, dataset.images.__getitem__, progress
    )
    encode_seconds = time.perf_counter() - started
    data = TrainingData(
        dataset.candidate_count,
        len(dataset.relations),
        splits["train"],
        splits["valid"],
        encoded.features,
    )
    trained = train(data, recipe, options, home / "checkpoints", progress)
    started = time.perf_counter()
    scores = score_split(dataset, trained, splits["test"], progress)
    return Evaluation(
        model=recipe.model,
        **scores,
        **count_overlap(splits["train"], splits["test"]),
        modalities=list(trained.features),
        device=str(device),
        steps=trained.schedule.step,
        encode_seconds=round(encode_seconds, 3),
        train_seconds=round(trained.schedule.seconds, 3),
        rank_seconds=round(time.perf_counter() - started, 3),
    )


def score_split(
    dataset: Dataset, trained: Trained, triples: Ints, progress: Progress = silent
) -> dict[str, Any]:
    """Metrics of `triples` on both sides, and of the cold split's tails, filtered by all splits."""
    total, relation_count, cold = (
        len(dataset.entities),
        len(dataset.relations),
        dataset.splits["cold"],
    )
    known = AnswerIndex(np.concatenate(list(dataset.splits.values())), total, relation_count)
    queries = np.concatenate([both_directions(triples, relation_count), cold])
    model, vectors = trained.embedder.model, trained.vectors(total)
    ranks = rank_tails(model, vectors, dataset.candidate_count, queries, known, progress)
    sides = ranks[: 2 * len(triples)].reshape(2, -1)
    return {
        **summarize(sides.ravel()),
        "tail": summarize(sides[0]),
        "head": summarize(sides[1]),
        "cold": summarize(ranks[2 * len(triples) :]) if len(cold) else None,
        "relations": {
            dataset.relations[relation]: summarize(sides[:, triples[:, 1] == relation].ravel())
            for relation in np.unique(triples[:, 1])
        },
    }
