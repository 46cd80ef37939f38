"""Bringing one changed space up to date: in place where that is sound, and else in full."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from medkg.database.lease import Lease
from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import Ints
from medkg.embeddings.devices import choose_device
from medkg.embeddings.encoders.cache import Contents, Encoded, encode_contents
from medkg.embeddings.recipe import RunOptions
from medkg.errors import TrainingError
from medkg.io.images import ImageStore
from medkg.progress import Progress
from medkg.results import SpaceRefresh
from medkg.spaces.refresh.diff import Changes, compare
from medkg.spaces.refresh.gate import drift, judge
from medkg.spaces.refresh.incremental import update
from medkg.spaces.refresh.options import RefreshOptions
from medkg.spaces.snapshot import Pulled
from medkg.spaces.store.history import described
from medkg.spaces.store.publish import publish, publish_in_place
from medkg.spaces.store.registry import Space
from medkg.spaces.store.runs import Run
from medkg.spaces.training import Learned, keep, learn

MOST_CHANGE = 0.2  # since the last full run


def reembed(
    lease: Lease,
    space: Space,
    pulled: Pulled,
    options: RefreshOptions,
    entry: dict[str, Any],
    progress: Progress,
) -> SpaceRefresh:
    """`entry` is filled in for the history."""
    run = Run(lease.database.settings.medkg_home, space)
    stored = run.manifest["options"]
    seed = stored["seed"] if options.seed is None else options.seed
    settings = RunOptions(seed, options.time_limit or stored["time_limit"], options.device)
    job = _Job(run, pulled, compare(run, pulled), settings, choose_device(options.device), progress)
    changes, subgraph = job.changes, pulled.subgraph
    reason = "it was asked for" if options.full else job.why_in_full()
    learned = job.in_full() if reason else job.in_place()
    verdict = judge(changes, subgraph.triples, pulled.linked, learned)
    if verdict.worse and not reason:
        reason, learned = "an update in place was worse", job.in_full()
        verdict = judge(changes, subgraph.triples, pulled.linked, learned)
    served, outcome = space.run, "retrained" if reason else "updated"
    if verdict.worse and not options.force:
        outcome = "rejected"
        reason = f"the MRR of {verdict.facts:,} held-out facts fell by more than noise"
    else:
        facts, vectors = keep(lease, space.selection, pulled, learned), learned.vectors.numpy()
        if reason:
            publish(lease, space.name, subgraph.ids, vectors, facts, progress)
        else:
            progress("Writing vectors")
            publish_in_place(lease, space, subgraph.ids, vectors, changes.moved, facts)
        served = entry["run"] = facts["run"]
    result = SpaceRefresh(
        space.name,
        outcome,
        served,
        reason,
        changes.counts,
        mrr=verdict.after,
        previous_mrr=verdict.before,
        drift=drift(changes, learned.vectors),
    )
    entry |= described(run.recipe, learned.notes, pulled.fingerprint)
    entry |= {
        key: vars(result)[key] for key in ("outcome", "reason", "mrr", "previous_mrr", "drift")
    }
    entry["changes"] = json.dumps(changes.counts)
    return result


@dataclass(frozen=True)
class _Job:
    run: Run
    pulled: Pulled
    changes: Changes
    options: RunOptions
    device: torch.device
    progress: Progress

    @property
    def changed_share(self) -> float:
        return float(self.run.manifest.get("changed_share", 0) + self.changes.share)

    @cached_property
    def splits(self) -> tuple[Ints, Ints, Ints]:
        """A fact that the served run has trained on can neither validate nor gate its successor.

        The run would seem to get worse as it forgot such facts, and so stop training too early.
        """
        training, valid, gate = self.pulled.subgraph.split()
        if not len(self.run.triples):
            return training, valid, gate
        seen_valid, seen_gate = (
            np.isin(self.changes.keys(facts), self.changes.trained) for facts in (valid, gate)
        )
        training = np.concatenate([training, valid[seen_valid], gate[seen_gate]])
        return training, valid[~seen_valid], gate[~seen_gate]

    def why_in_full(self) -> str | None:
        learned = self.run.embedder.widths
        if not len(self.run.triples):
            return "the run is of format 1, which kept no facts to compare with"
        if self.run.manifest["format_version"] < 4 and self.run.manifest["changed_share"]:
            return "the run is of an earlier format, whose updates did not count small changes"
        if self.changed_share > MOST_CHANGE:
            return f"over {MOST_CHANGE:.0%} of the graph has changed since the last full run"
        if (self.changes.earlier.relations < 0).any():
            return "the graph has a new relation"
        for modality, column in self.pulled.contents.items():
            if modality not in learned and any(np.array(column, object)[self.changes.moved]):
                return f"the graph has its first {modality}"
        return (
            "NodePiece's anchors move with the graph"
            if self.run.recipe.base == "nodepiece"
            else None
        )

    def in_full(self) -> Learned:
        """From the served weights, so that the vectors stay roughly where they were.

        A run of format 1 does not tell which held-out facts it has seen, so it starts afresh.
        """
        run, encoded = self.run, self._encoded(self.pulled.contents)
        earlier = self.changes.earlier if len(run.triples) else None
        return learn(
            self.pulled,
            self.splits,
            encoded,
            run.recipe,
            self.options,
            run.home,
            self.progress,
            earlier,
            run.manifest.get("phase_steps"),
        )

    def in_place(self) -> Learned:
        pulled, moved, manifest = self.pulled, self.changes.moved, self.run.manifest
        columns = {
            name: np.array(pulled.contents[name], object) for name in self.run.embedder.widths
        }
        wanted = {name: list(np.where(moved, column, "")) for name, column in columns.items()}
        found = self._encoded(wanted).features
        features = {
            name: found.get(name) or Features(torch.full(moved.shape, -1), torch.zeros(1, width))
            for name, width in self.run.embedder.widths.items()
        }
        carrying = np.any([np.zeros_like(moved), *(c.astype(bool) for c in columns.values())], 0)
        training, valid, gate = self.splits
        embedder, vectors = update(
            self.changes.earlier,
            np.concatenate([training, valid]),
            pulled.linked,
            moved,
            carrying,
            features,
            self.options.seed,
            self.progress,
        )
        if not vectors.isfinite().all():
            raise TrainingError("the update gave vectors that are not finite: refresh with --full")
        notes = {key: manifest.get(key) for key in ("options", "encoders", "phase_steps")}
        notes["changed_share"] = self.changed_share
        learned = Learned.scored(pulled, embedder, vectors, gate, notes)
        return replace(learned, pending=self.changes.pending)

    def _encoded(self, contents: Contents) -> Encoded:
        run = self.run
        locate, revisions = ImageStore(run.home).path, run.manifest["encoders"]
        return encode_contents(
            contents, run.recipe, self.device, run.home, locate, self.progress, revisions
        )
