"""Loads a run from its immutable folder in the home."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file
from torch import Tensor

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import Ints
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.encoders.base import Encoder
from medkg.embeddings.encoders.factory import encoder_for
from medkg.embeddings.fusions.base import Dimensions
from medkg.errors import DatabaseError, InputError, NotFoundError
from medkg.io.images import ImageStore, content_hash
from medkg.spaces.store.manifest import Manifest
from medkg.spaces.store.registry import Space

MANIFEST_FILE, WEIGHTS_FILE, ENTITIES_FILE = "run.json", "weights.safetensors", "entities.parquet"


class Run:
    """A space's run, loaded on the CPU. A missing, altered or newer one is refused."""

    def __init__(self, home: Path, space: Space) -> None:
        self.home, self.space = home, space
        self._folder = folder = home / "runs" / space.run
        self._verify(folder / MANIFEST_FILE, space.served.checksum)
        self.manifest = manifest = Manifest.read(folder / MANIFEST_FILE)
        for name, checksum in manifest.files.items():
            self._verify(folder / name, checksum)
        self.recipe, self.relations = manifest.recipe, manifest.relations
        entities = pq.read_table(folder / ENTITIES_FILE, columns=["id", "kind"])
        self.ids: list[str] = entities["id"].to_pylist()
        self.kinds = np.array(entities["kind"].to_pylist())
        tensors = load_file(folder / WEIGHTS_FILE)
        self.vectors, self.gate = tensors.pop("vectors"), tensors.pop("gate").numpy()
        self.triples: Ints = tensors.pop("triples", torch.zeros(0, 3, dtype=torch.int32)).numpy()
        self.has_vector = self.vectors.any(
            1
        ).numpy()  # the others have no facts and no readable content
        self.rows = {self.ids[row]: row for row in np.flatnonzero(self.has_vector).tolist()}
        with torch.random.fork_rng([]):
            sizes = Dimensions(manifest.trained_entities, manifest.widths)
            self.embedder = Embedder.from_tensors(self.recipe, len(self.relations), sizes, tensors)
        self._encoders: dict[str, Encoder] = {}
        self._encoding = threading.Lock()  # a tokenizer serves one thread at a time

    def content_hashes(self, modality: str) -> list[bytes | None]:
        """Return the hash of each entity's content in a modality, or None where it has none."""
        return self._entity_column(f"{modality}_hash", None)

    def pending_changes(self) -> Ints:
        """Count the facts that each entity has gained or lost since its vector was computed."""
        return np.array(self._entity_column("pending_changes", 0), np.int64)

    def _entity_column(self, name: str, default: Any) -> list[Any]:
        file = pq.ParquetFile(self._folder / ENTITIES_FILE)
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
    def embed_content(self, contents: dict[str, str]) -> Tensor:
        """Return the vector of something that is not in the graph, from its content by modality."""
        features = {}
        for modality, content in contents.items():
            if modality not in self.manifest.widths:
                raise NotFoundError(
                    f"the space {self.space.name!r} learned from no {modality}: that takes an "
                    f"mri- model, and entities that carry {modality}"
                )
            with self._encoding:
                (vector,) = self._encoder(modality).encode([content]) if content.strip() else [None]
            if vector is None:
                raise InputError(f"{content!r} is not valid {modality.replace('smiles', 'SMILES')}")
            features[modality] = Features(torch.tensor([0]), torch.from_numpy(vector)[None])
        representation = self.embedder.representation
        return representation.content(representation.views(torch.tensor([0]), features))[0]

    def _encoder(self, modality: str) -> Encoder:
        if modality not in self._encoders:
            revision, images = self.manifest.encoders[modality], ImageStore(self.home)
            self._encoders[modality] = encoder_for(
                modality, self.recipe, torch.device("cpu"), images.path, revision
            )
        return self._encoders[modality]
