"""Encodes a graph's content through a cache, which is keyed by content and encoder."""

import hashlib
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from medkg.embeddings.data.features import Features
from medkg.embeddings.encoders.base import Encoder, Vector
from medkg.embeddings.encoders.factory import encoder_for
from medkg.embeddings.recipe import Recipe
from medkg.errors import writing
from medkg.progress import Progress

CACHE_FILE = "encodings.sqlite"
Contents = Mapping[str, Sequence[str | None]]  # each modality's content for each entity


@dataclass(frozen=True)
class Encoded:
    """The encoded content of a graph. Each dictionary is keyed by modality."""

    features: dict[str, Features] = field(default_factory=dict)
    revisions: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, int] = field(default_factory=dict)  # how many entities' content failed


def encode_contents(
    contents: Contents,
    recipe: Recipe,
    device: torch.device,
    home: Path,
    locate_image: Callable[[str], Path],
    progress: Progress,
    revisions: Mapping[str, str] | None = None,
) -> Encoded:
    """Encode each modality. Given the `revisions` of a run, use exactly those encoders."""
    encoded = Encoded()
    for modality in recipe.used_modalities:
        column = contents.get(modality, ())
        distinct = list(dict.fromkeys(filter(None, column)))
        if not distinct:
            continue
        encoder = encoder_for(
            modality, recipe, device, locate_image, (revisions or {}).get(modality)
        )
        vectors = cached_vectors(
            encoder, distinct, home / CACHE_FILE, f"Encoding {modality}", progress
        )
        rows = {content: row for row, content in enumerate(vectors)}
        if failed := sum(bool(content) and content not in rows for content in column):
            encoded.unreadable[modality] = failed
        if vectors:
            encoded.revisions[modality] = encoder.revision
            encoded.features[modality] = Features(
                torch.tensor([rows.get(content or "", -1) for content in column]),
                torch.from_numpy(np.stack(list(vectors.values()))),
            )
    return encoded


def cached_vectors(
    encoder: Encoder, contents: list[str], cache: Path, step: str, progress: Progress
) -> dict[str, Vector]:
    """Return the vectors of the contents that can be encoded, in their order."""
    prefix = f"{encoder.name}\0{encoder.revision}\0".encode()
    keys = {content: hashlib.sha256(prefix + content.encode()).digest() for content in contents}
    cache.parent.mkdir(parents=True, exist_ok=True)
    with writing(cache, sqlite3.Error), closing(sqlite3.connect(cache, timeout=600)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        found = {
            content: row[0]
            for content, key in keys.items()
            for row in store.execute("SELECT vector FROM vectors WHERE key = ?", (key,))
        }
        missing = sorted((content for content in contents if content not in found), key=len)
        for start in range(0, len(missing), encoder.chunk):
            progress(step, start, len(missing))
            chunk = missing[start : start + encoder.chunk]
            for content, vector in zip(chunk, encoder.encode(chunk), strict=True):
                found[content] = b"" if vector is None else vector.tobytes()
            with store:
                rows = ((keys[content], found[content]) for content in chunk)
                store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return {text: np.frombuffer(found[text], np.float16) for text in contents if found[text]}
