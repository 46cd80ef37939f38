"""What changed between a run and the graph as it is now. Community Neo4j has no change feed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from medkg.embeddings.data.triples import Ints, Mask, renumbering
from medkg.embeddings.training.warm_start import Earlier
from medkg.spaces.snapshot import Pulled
from medkg.spaces.store.runs import Run

_MOVING_SHARE = 0.05  # of an entity's facts. One more compound does not move a hub.


@dataclass(frozen=True)
class Changes:
    earlier: Earlier
    moved: Mask  # of the present entities, those whose vector must be worked out again
    pending: Ints  # each entity's facts gained or lost since its vector was last computed
    counts: dict[str, int]
    share: float  # of the facts or of the entities, whichever is larger
    trained: Ints  # the present facts that the run was trained on, as `keys`
    gate: Ints  # and those that it was not
    sizes: tuple[int, int, int]

    def keys(self, triples: Ints) -> Ints:
        return _keys(triples, self.sizes)


def compare(run: Run, pulled: Pulled) -> Changes:
    """A run of format 1 kept no facts, so all of them count as new."""
    subgraph = pulled.subgraph
    rows = pd.Index(run.ids).get_indexer(pd.Index(subgraph.ids))
    relation_rows = pd.Index(list(run.relations)).get_indexer(pd.Index(subgraph.relations))
    places, relations = (
        renumbering(rows, len(run.ids)),
        renumbering(relation_rows, len(run.relations)),
    )
    sizes = (len(rows), len(relation_rows), len(rows))

    def renumbered(triples: Ints) -> Ints:
        heads, types, tails = triples.T
        return np.stack([places[heads], relations[types], places[tails]], 1)

    old, new = renumbered(run.triples), subgraph.triples
    old_keys, new_keys = _keys(old, sizes), _keys(new, sizes)
    added, removed = new[~_among(new_keys, old_keys)], old[~_among(old_keys, new_keys)]
    ends = np.concatenate([added, removed])[:, ::2].ravel()
    touched = np.bincount(ends[ends >= 0], minlength=len(rows))
    rewritten = np.zeros(len(rows), bool)
    for modality, hashes in pulled.content_hashes.items():
        before = np.array(run.content_hashes(modality), object)
        rewritten |= before[rows] != np.array(hashes, object)
    rewritten &= rows >= 0
    degrees = np.bincount(new[:, ::2].ravel(), minlength=len(rows))
    pending = touched + run.pending_changes()[rows]
    moved = (rows < 0) | rewritten | (pending > _MOVING_SHARE * degrees)
    counts = {
        "new_entities": int((rows < 0).sum()),
        "deleted_entities": int((places < 0).sum()),
        "changed_entities": int(rewritten.sum()),
        "new_facts": len(added),
        "deleted_facts": len(removed),
    }
    entities = counts["new_entities"] + counts["deleted_entities"] + counts["changed_entities"]
    gate = _keys(renumbered(run.gate), sizes)
    return Changes(
        Earlier(run.embedder, run.vectors, rows, relation_rows),
        moved=moved,
        pending=np.where(moved, 0, pending),
        counts=counts,
        share=max((len(added) + len(removed)) / len(new), entities / len(rows)),
        trained=old_keys[~_among(old_keys, gate)],
        gate=gate,
        sizes=sizes,
    )


def _keys(triples: Ints, sizes: tuple[int, int, int]) -> Ints:
    """One number for each fact, or -1 where a part of it is gone."""
    whole = (triples >= 0).all(1)
    return np.where(whole, np.ravel_multi_index(tuple(triples.T), sizes, mode="clip"), -1)


def _among(keys: Ints, others: Ints) -> Mask:
    return np.asarray(pd.Index(keys).isin(others))
