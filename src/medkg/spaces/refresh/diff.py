"""Compares a run with the present graph, since Neo4j Community has no change feed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from medkg.embeddings.data.triples import Ints, Mask, inverse_index
from medkg.embeddings.training.warm_start import WarmStart
from medkg.spaces.snapshot import GraphSnapshot
from medkg.spaces.store.runs import Run

# A vector is recomputed once this share of its entity's facts has changed, so that one more
# compound does not move a hub.
_RECOMPUTE_SHARE = 0.05


@dataclass(frozen=True)
class GraphDiff:
    """The differences between the graph that a run was trained on and a snapshot."""

    start: WarmStart
    to_recompute: Mask  # the entities whose vectors must be computed again
    pending_changes: Ints  # each entity's facts gained or lost since its vector was last computed
    counts: dict[str, int]
    changed_share: float  # the changed share of the facts or of the entities, whichever is larger
    trained_keys: Ints  # the `keys` of the facts that the run was trained on
    gate_keys: Ints  # the `keys` of the facts that it held out
    sizes: tuple[int, int, int]

    def keys(self, triples: Ints) -> Ints:
        """Return one integer for each of these triples of the snapshot."""
        return _keys(triples, self.sizes)


def diff_graph(run: Run, snapshot: GraphSnapshot) -> GraphDiff:
    """Find what has changed. For a run with no saved triples, every fact counts as new."""
    subgraph = snapshot.subgraph
    rows = pd.Index(run.ids).get_indexer(pd.Index(subgraph.ids))
    relation_rows = pd.Index(list(run.relations)).get_indexer(pd.Index(subgraph.relations))
    positions, relations = (
        inverse_index(rows, len(run.ids)),
        inverse_index(relation_rows, len(run.relations)),
    )
    sizes = (len(rows), len(relation_rows), len(rows))

    def renumbered(triples: Ints) -> Ints:
        heads, types, tails = triples.T
        return np.stack([positions[heads], relations[types], positions[tails]], 1)

    old, new = renumbered(run.triples), subgraph.triples
    old_keys, new_keys = _keys(old, sizes), _keys(new, sizes)
    added, removed = new[~_among(new_keys, old_keys)], old[~_among(old_keys, new_keys)]
    ends = np.concatenate([added, removed])[:, ::2].ravel()
    touched = np.bincount(ends[ends >= 0], minlength=len(rows))
    rewritten = np.zeros(len(rows), bool)
    for modality, hashes in snapshot.content_hashes.items():
        before = np.array(run.content_hashes(modality), object)
        rewritten |= before[rows] != np.array(hashes, object)
    rewritten &= rows >= 0
    degrees = np.bincount(new[:, ::2].ravel(), minlength=len(rows))
    pending_changes = touched + run.pending_changes()[rows]
    to_recompute = (rows < 0) | rewritten | (pending_changes > _RECOMPUTE_SHARE * degrees)
    counts = {
        "new_entities": int((rows < 0).sum()),
        "deleted_entities": int((positions < 0).sum()),
        "changed_entities": int(rewritten.sum()),
        "new_facts": len(added),
        "deleted_facts": len(removed),
    }
    entities = counts["new_entities"] + counts["deleted_entities"] + counts["changed_entities"]
    gate = _keys(renumbered(run.gate), sizes)
    return GraphDiff(
        WarmStart(run.embedder, run.vectors, rows, relation_rows),
        to_recompute=to_recompute,
        pending_changes=np.where(to_recompute, 0, pending_changes),
        counts=counts,
        changed_share=max((len(added) + len(removed)) / len(new), entities / len(rows)),
        trained_keys=old_keys[~_among(old_keys, gate)],
        gate_keys=gate,
        sizes=sizes,
    )


def _keys(triples: Ints, sizes: tuple[int, int, int]) -> Ints:
    """Return one integer for each triple, or -1 where one of its parts is gone."""
    whole = (triples >= 0).all(1)
    return np.where(whole, np.ravel_multi_index(tuple(triples.T), sizes, mode="clip"), -1)


def _among(keys: Ints, others: Ints) -> Mask:
    return np.asarray(pd.Index(keys).isin(others))
