"""A run's immutable folder in the home: what was learned, and from what."""

import json
import secrets
import threading
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import Ints
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.encoders.base import Encoder
from medkg.embeddings.encoders.factory import encoder_for
from medkg.embeddings.fusions import FUSIONS
from medkg.embeddings.recipe import Recipe
from medkg.errors import DatabaseError, InputError, NotFoundError, writing
from medkg.io.images import ImageStore, content_hash
from medkg.spaces.snapshot import Pulled
from medkg.spaces.store.registry import Space

# Version 3 lacks the pending changes, 2 also split fusion, and 1 also joint fusion and the facts.
FORMAT_VERSION = 4
# Up to version 3, these learned reciprocal relations whatever the recipe said.
_FORMERLY_RECIPROCAL = ("transh", "transr", "transd", "quate", "ermlp")
_MANIFEST, _WEIGHTS, _ENTITIES = "run.json", "weights.safetensors", "entities.parquet"


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d_%H%M%S}_{secrets.token_hex(4)}"


def save_run(
    folder: Path,
    pulled: Pulled,
    embedder: Embedder,
    vectors: Tensor,
    gate: Ints,
    pending: Ints,
    notes: dict[str, Any],
) -> str:
    """Returns the checksum of the manifest, which holds those of the other files."""
    folder.mkdir(parents=True)
    tensors = {
        "vectors": vectors,
        "gate": torch.from_numpy(gate),
        "triples": torch.from_numpy(pulled.subgraph.triples).int(),
        **embedder.state_dict(),
    }
    with writing(folder, SafetensorError):
        save_file({name: part.contiguous() for name, part in tensors.items()}, folder / _WEIGHTS)
    hashes = {
        f"{modality}_hash": pa.array(column, pa.binary(16))
        for modality, column in pulled.content_hashes.items()
    }
    subgraph = pulled.subgraph
    columns = {"id": subgraph.ids, "kind": pulled.kinds, "pending_changes": pending, **hashes}
    pq.write_table(pa.table(columns), folder / _ENTITIES)
    # Hosts may share the folder, and safetensors writes for its owner only.
    (folder / _WEIGHTS).chmod((folder / _ENTITIES).stat().st_mode)
    manifest = {
        "format_version": FORMAT_VERSION,
        "medkg": version("medkg"),
        "recipe": asdict(embedder.recipe),
        "trained_entities": embedder.entity_count,
        "widths": embedder.widths,
        "relations": _kinds_by_relation(pulled),
        "files": {name: content_hash(folder / name) for name in (_WEIGHTS, _ENTITIES)},
        **notes,
    }
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    return content_hash(folder / _MANIFEST)


def _kinds_by_relation(pulled: Pulled) -> dict[str, dict[str, list[str]]]:
    """In the order of the model's rows."""
    names, kinds = np.unique(pulled.kinds, return_inverse=True)
    heads, relations, tails = pulled.subgraph.triples.T
    seen = np.zeros((len(pulled.subgraph.relations), 2, len(names)), bool)
    seen[relations, 0, kinds[heads]] = seen[relations, 1, kinds[tails]] = True
    return {
        relation: {"head": names[head].tolist(), "tail": names[tail].tolist()}
        for relation, (head, tail) in zip(pulled.subgraph.relations, seen, strict=True)
    }


class Run:
    """A space's run, loaded on the CPU. A missing, altered or newer one is refused."""

    def __init__(self, home: Path, space: Space) -> None:
        self.home, self.space = home, space
        self._folder = folder = home / "runs" / space.run
        self._verify(folder / _MANIFEST, space.checksum)
        self.manifest = manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise DatabaseError(f"{folder} was written by a newer medkg: upgrade medkg")
        for name, checksum in manifest["files"].items():
            self._verify(folder / name, checksum)
        settings = manifest["recipe"]
        self.recipe = Recipe(**settings | {"modalities": tuple(settings["modalities"])})
        if manifest["format_version"] < 4 and self.recipe.base in _FORMERLY_RECIPROCAL:
            self.recipe = replace(self.recipe, reciprocal=True)
        self.relations: dict[str, dict[str, list[str]]] = manifest["relations"]
        entities = pq.read_table(folder / _ENTITIES, columns=["id", "kind"])
        self.ids: list[str] = entities["id"].to_pylist()
        self.kinds = np.array(entities["kind"].to_pylist())
        tensors = load_file(folder / _WEIGHTS)
        self.vectors, self.gate = tensors.pop("vectors"), tensors.pop("gate").numpy()
        self.triples: Ints = tensors.pop("triples", torch.zeros(0, 3, dtype=torch.int32)).numpy()
        self.placed = self.vectors.any(1).numpy()  # the rest had no facts and no readable content
        self.rows = {self.ids[row]: row for row in np.flatnonzero(self.placed).tolist()}
        with torch.random.fork_rng([]):
            sizes = (manifest["trained_entities"], len(self.relations), manifest["widths"])
            self.embedder = FUSIONS[self.recipe.fusion](self.recipe, *sizes, tensors)
        self.embedder.load_state_dict(tensors, assign=True)
        self._encoders: dict[str, Encoder] = {}
        self._encoding = threading.Lock()  # a tokenizer serves one thread at a time

    def content_hashes(self, modality: str) -> list[bytes | None]:
        return self._entity_column(f"{modality}_hash", None)

    def pending_changes(self) -> Ints:
        """Count the facts that each entity has gained or lost since its vector was computed."""
        return np.array(self._entity_column("pending_changes", 0), np.int64)

    def _entity_column(self, name: str, default: Any) -> list[Any]:
        file = pq.ParquetFile(self._folder / _ENTITIES)
        known = name in file.schema.names
        return file.read([name])[name].to_pylist() if known else [default] * len(self.ids)

    def _verify(self, path: Path, checksum: str) -> None:
        if not path.exists() or content_hash(path) != checksum:
            state = "differs from the one that was published" if path.exists() else "is missing"
            raise DatabaseError(
                f"the run of space {self.space.name!r} {state} ({path}): use the home that "
                "trained it, or run `medkg embed` again"
            )

    @torch.no_grad()
    def place(self, contents: dict[str, str]) -> Tensor:
        """The vector of something that is not in the graph, from its content by modality."""
        features = {}
        for modality, content in contents.items():
            if modality not in self.embedder.widths:
                raise NotFoundError(
                    f"the space {self.space.name!r} learned from no {modality}: that takes an "
                    f"mri- model, and entities that carry {modality}"
                )
            with self._encoding:
                (vector,) = self._encoder(modality).encode([content]) if content.strip() else [None]
            if vector is None:
                raise InputError(f"{content!r} is not valid {modality.replace('smiles', 'SMILES')}")
            features[modality] = Features(torch.tensor([0]), torch.from_numpy(vector)[None])
        return self.embedder.content(self.embedder.views(torch.tensor([0]), features))[0]

    def _encoder(self, modality: str) -> Encoder:
        if modality not in self._encoders:
            revision, images = self.manifest["encoders"][modality], ImageStore(self.home)
            self._encoders[modality] = encoder_for(
                modality, self.recipe, torch.device("cpu"), images.path, revision
            )
        return self._encoders[modality]
