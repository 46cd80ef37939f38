"""Brings one changed space up to date, by an incremental update or by a full retraining."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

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
from medkg.spaces.refresh.diff import GraphDiff, diff_graph
from medkg.spaces.refresh.gate import compare_runs, drift
from medkg.spaces.refresh.incremental import update
from medkg.spaces.refresh.options import RefreshOptions
from medkg.spaces.snapshot import GraphSnapshot
from medkg.spaces.store.history import HistoryEntry
from medkg.spaces.store.manifest import TrainingSummary
from medkg.spaces.store.publish import publish, publish_in_place
from medkg.spaces.store.registry import Space
from medkg.spaces.store.runs import Run
from medkg.spaces.store.saving import save_run
from medkg.spaces.training import TrainingResult, gate_metrics, train_in_full

MAX_CHANGED_SHARE = 0.2  # more change than this since the last full training calls for another


def reembed(
    lease: Lease,
    space: Space,
    snapshot: GraphSnapshot,
    options: RefreshOptions,
    entry: HistoryEntry,
    progress: Progress,
) -> SpaceRefresh:
    """Train a new run, publish it unless it is worse, and fill in the history's `entry`."""
    run = Run(lease.database.settings.medkg_home, space)
    earlier = run.manifest.options
    seed = earlier.seed if options.seed is None else options.seed
    settings = RunOptions(seed, options.time_limit or earlier.time_limit, options.device)
    diff, ids = diff_graph(run, snapshot), snapshot.subgraph.ids
    job = _Job(run, snapshot, diff, settings, choose_device(options.device), progress)

    reason = "it was asked for" if options.full else job.reason_to_retrain()
    result = job.retrain() if reason else job.update()
    gate = compare_runs(diff, snapshot, result)
    if gate.is_worse and not reason:
        reason, result = "an update in place was worse", job.retrain()
        gate = compare_runs(diff, snapshot, result)

    outcome = "retrained" if reason else "updated"
    if gate.is_worse and not options.force:
        outcome = "rejected"
        reason = f"the MRR of {gate.fact_count:,} held-out facts fell by more than noise"
    else:
        pointer, vectors = (
            save_run(lease, space.selection, snapshot, result),
            result.vectors.numpy(),
        )
        if reason:
            publish(lease, space.name, space.selection, ids, vectors, pointer, progress)
        else:
            progress("Writing vectors")
            pointer = replace(pointer, index=space.index)
            publish_in_place(lease, space, ids, vectors, diff.to_recompute, pointer)
        entry.run = pointer.run

    entry.describe_training(run.recipe, result.summary, snapshot.fingerprint)
    entry.outcome, entry.reason, entry.changes = outcome, reason, json.dumps(diff.counts)
    entry.mrr, entry.previous_mrr = gate.new_mrr, gate.old_mrr
    entry.drift = drift(diff, result.vectors)
    return SpaceRefresh(
        space.name,
        outcome,
        entry.run or space.run,
        reason,
        diff.counts,
        mrr=gate.new_mrr,
        previous_mrr=gate.old_mrr,
        drift=entry.drift,
    )


@dataclass(frozen=True)
class _Job:
    """A job brings the served run up to date, by updating it or by retraining it."""

    run: Run
    snapshot: GraphSnapshot
    diff: GraphDiff
    options: RunOptions
    device: torch.device
    progress: Progress

    @property
    def changed_share(self) -> float:
        return self.run.manifest.changed_share + self.diff.changed_share

    @cached_property
    def splits(self) -> tuple[Ints, Ints, Ints]:
        """A fact that the served run has trained on can neither validate nor gate its successor.

        The run would seem to get worse as it forgot such facts, and so stop training too early.
        """
        training, valid, gate = self.snapshot.subgraph.split()
        if not self.run.manifest.has_triples:
            return training, valid, gate
        seen_valid, seen_gate = (
            np.isin(self.diff.keys(facts), self.diff.trained_keys) for facts in (valid, gate)
        )
        training = np.concatenate([training, valid[seen_valid], gate[seen_gate]])
        return training, valid[~seen_valid], gate[~seen_gate]

    def reason_to_retrain(self) -> str | None:
        """Say why an incremental update would not be sound, or return None if it would."""
        manifest, to_recompute = self.run.manifest, self.diff.to_recompute
        if not manifest.has_triples:
            return "the run is of format 1, which kept no facts to compare with"
        if manifest.has_uncounted_changes:
            return "the run is of an earlier format, whose updates did not count small changes"
        if self.changed_share > MAX_CHANGED_SHARE:
            return f"over {MAX_CHANGED_SHARE:.0%} of the graph has changed since the last full run"
        if (self.diff.start.relations < 0).any():
            return "the graph has a new relation"
        for modality, column in self.snapshot.contents.items():
            if modality not in manifest.widths and any(np.array(column, object)[to_recompute]):
                return f"the graph has its first {modality}"
        if self.run.recipe.base == "nodepiece":
            return "NodePiece's anchors move with the graph"
        return None

    def retrain(self) -> TrainingResult:
        """Train in full from the served weights, so that vectors stay roughly where they were.

        A run with no saved triples may have seen the held-out facts, so its weights are not used.
        """
        run, manifest = self.run, self.run.manifest
        return train_in_full(
            self.snapshot,
            self.splits,
            self._encode(self.snapshot.contents),
            run.recipe,
            self.options,
            run.home,
            self.progress,
            self.diff.start if manifest.has_triples else None,
            manifest.phase_steps,
        )

    def update(self) -> TrainingResult:
        """Compute only the changed entities' vectors again, and encode only their content."""
        snapshot, changed, manifest = self.snapshot, self.diff.to_recompute, self.run.manifest
        columns = {name: np.array(snapshot.contents[name], object) for name in manifest.widths}
        contents = {name: list(np.where(changed, column, "")) for name, column in columns.items()}
        encoded = self._encode(contents).features
        features = {
            name: encoded.get(name)
            or Features(torch.full(changed.shape, -1), torch.zeros(1, width))
            for name, width in manifest.widths.items()
        }
        has_content = [np.zeros_like(changed), *(cells.astype(bool) for cells in columns.values())]
        training, valid, gate = self.splits
        embedder, vectors = update(
            self.diff.start,
            np.concatenate([training, valid]),
            snapshot.linked_count,
            changed,
            np.any(has_content, 0),
            features,
            self.options.seed,
            self.progress,
        )
        if not vectors.isfinite().all():
            raise TrainingError("the update gave vectors that are not finite: refresh with --full")
        summary = TrainingSummary(
            options=manifest.options,
            encoders=manifest.encoders,
            metrics=gate_metrics(snapshot, embedder, vectors, gate),
            changed_share=self.changed_share,
            phase_steps=manifest.phase_steps,
        )
        return TrainingResult(embedder, vectors, gate, self.diff.pending_changes, summary)

    def _encode(self, contents: Contents) -> Encoded:
        run = self.run
        locate, revisions = ImageStore(run.home).path, run.manifest.encoders
        return encode_contents(
            contents, run.recipe, self.device, run.home, locate, self.progress, revisions
        )
