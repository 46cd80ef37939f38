"""Writes a training result to a new run folder in the home."""

import secrets
from dataclasses import fields
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from medkg.database.lease import Lease
from medkg.errors import writing
from medkg.graph_schema import MODALITIES
from medkg.io.images import content_hash
from medkg.spaces.selection import Selection
from medkg.spaces.snapshot import GraphSnapshot
from medkg.spaces.store.cleanup import register_runs
from medkg.spaces.store.manifest import Manifest, TrainingSummary
from medkg.spaces.store.registry import RunPointer, generation_name
from medkg.spaces.store.runs import ENTITIES_FILE, MANIFEST_FILE, WEIGHTS_FILE
from medkg.spaces.training import TrainingResult

# An edit in plain Cypher can give a loaded entity a modality, or take one away.
_UPDATE_MODALITIES = """
MATCH (n:Entity) WHERE n.sources IS NOT NULL
WITH n, [m IN $modalities WHERE n[m] IS NOT NULL
         AND (m <> 'image' OR n.image =~ '[0-9a-f]{64}')] AS present
WHERE n.has_modality <> present SET n.has_modality = present
"""


def save_run(
    lease: Lease, selection: Selection, snapshot: GraphSnapshot, result: TrainingResult
) -> RunPointer:
    """Save the run, and return a pointer that would serve it as a new generation."""
    run = f"{datetime.now(UTC):%Y%m%d_%H%M%S}_{secrets.token_hex(4)}"
    register_runs(lease, [run])
    lease.write(_UPDATE_MODALITIES, modalities=list(MODALITIES))
    folder, embedder = lease.database.settings.medkg_home / "runs" / run, result.embedder
    _write_tables(folder, snapshot, result)
    manifest = Manifest(
        **{field.name: getattr(result.summary, field.name) for field in fields(TrainingSummary)},
        medkg=version("medkg"),
        recipe=embedder.recipe,
        selection=selection,
        trained_entities=embedder.representation.entity_count,
        widths=embedder.representation.widths,
        relations=_kinds_by_relation(snapshot),
        files={name: content_hash(folder / name) for name in (WEIGHTS_FILE, ENTITIES_FILE)},
    )
    manifest.write(folder / MANIFEST_FILE)
    return RunPointer(
        run=run,
        checksum=content_hash(folder / MANIFEST_FILE),
        model=embedder.recipe.model,
        entity_count=int(np.count_nonzero(result.vectors.any(1))),
        fact_count=len(snapshot.subgraph.triples),
        index=generation_name(run),
        dimension=embedder.recipe.dimension,
        mrr=manifest.metrics.get("mrr"),
        modalities=list(snapshot.contents),
        fingerprint=snapshot.fingerprint,
    )


def _write_tables(folder: Path, snapshot: GraphSnapshot, result: TrainingResult) -> None:
    folder.mkdir(parents=True)
    tensors = {
        "vectors": result.vectors,
        "gate": torch.from_numpy(result.gate),
        "triples": torch.from_numpy(snapshot.subgraph.triples).int(),
        **result.embedder.tensors(),
    }
    with writing(folder, SafetensorError):
        save_file({name: x.contiguous() for name, x in tensors.items()}, folder / WEIGHTS_FILE)
    columns = {
        "id": snapshot.subgraph.ids,
        "kind": snapshot.kinds,
        "pending_changes": result.pending_changes,
        **{
            f"{modality}_hash": pa.array(hashes, pa.binary(16))
            for modality, hashes in snapshot.content_hashes.items()
        },
    }
    pq.write_table(pa.table(columns), folder / ENTITIES_FILE)
    # Hosts may share the folder, and safetensors writes files that only their owner can read.
    (folder / WEIGHTS_FILE).chmod((folder / ENTITIES_FILE).stat().st_mode)


def _kinds_by_relation(snapshot: GraphSnapshot) -> dict[str, dict[str, list[str]]]:
    """Return the kinds of each relation's heads and tails, in the order of the model's rows."""
    names, kinds = np.unique(snapshot.kinds, return_inverse=True)
    heads, relations, tails = snapshot.subgraph.triples.T
    seen = np.zeros((len(snapshot.subgraph.relations), 2, len(names)), bool)
    seen[relations, 0, kinds[heads]] = seen[relations, 1, kinds[tails]] = True
    return {
        relation: {"head": names[head].tolist(), "tail": names[tail].tolist()}
        for relation, (head, tail) in zip(snapshot.subgraph.relations, seen, strict=True)
    }
