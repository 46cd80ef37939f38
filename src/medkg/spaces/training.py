"""From a pulled graph to a run's vectors, and from those to its folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from medkg.database.lease import Lease
from medkg.embeddings.data.triples import AnswerIndex, Ints, both_directions
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.encoders.cache import Encoded
from medkg.embeddings.evaluation.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.training.trainer import TrainingData, train
from medkg.embeddings.training.warm_start import Earlier
from medkg.graph_schema import MODALITIES
from medkg.progress import Progress
from medkg.spaces.selection import Selection
from medkg.spaces.snapshot import Pulled
from medkg.spaces.store.cleanup import register_runs
from medkg.spaces.store.runs import new_run_id, save_run

# An edit in plain Cypher can give a loaded entity a modality, or take one away.
_LIST_MODALITIES = """
MATCH (n:Entity) WHERE n.sources IS NOT NULL
WITH n, [m IN $modalities WHERE n[m] IS NOT NULL
         AND (m <> 'image' OR n.image =~ '[0-9a-f]{64}')] AS carried
WHERE n.has_modality <> carried SET n.has_modality = carried
"""


@dataclass(frozen=True)
class Learned:
    """On the CPU. `notes` go into the run's manifest."""

    embedder: Embedder
    vectors: Tensor
    gate: Ints
    notes: dict[str, Any]
    pending: Ints | None = None  # each entity's changed facts that its vector does not reflect

    @classmethod
    def scored(
        cls, pulled: Pulled, embedder: Embedder, vectors: Tensor, gate: Ints, notes: dict[str, Any]
    ) -> "Learned":
        metrics, model = {}, embedder.model
        if len(gate):
            known = AnswerIndex(pulled.subgraph.triples, pulled.linked, model.relation_count)
            queries = both_directions(gate, model.relation_count)
            metrics = summarize(rank_tails(model, vectors, pulled.linked, queries, known))
        return cls(embedder.cpu(), vectors.cpu(), gate, notes | {"metrics": metrics})


def learn(
    pulled: Pulled,
    splits: tuple[Ints, Ints, Ints],
    encoded: Encoded,
    recipe: Recipe,
    options: RunOptions,
    home: Path,
    progress: Progress,
    earlier: Earlier | None = None,
    phase_steps: int | None = None,
) -> Learned:
    """Train in full, from `earlier`'s weights if it is given."""
    (training, valid, gate), subgraph = splits, pulled.subgraph
    data = TrainingData(
        pulled.linked,
        len(subgraph.relations),
        training,
        valid,
        encoded.features,
        learn_valid=True,
        start=earlier,
        phase_steps=phase_steps,
    )
    trained = train(data, recipe, options, home / "checkpoints", progress)
    notes = {
        "options": asdict(options) | {"device": str(trained.device)},
        "encoders": encoded.revisions,
        "schedule": asdict(trained.schedule),
        "changed_share": 0.0,
        # A time limit says nothing of how many steps the graph needs.
        "phase_steps": None if options.time_limit else trained.schedule.length,
    }
    return Learned.scored(pulled, trained.embedder, trained.vectors(len(subgraph.ids)), gate, notes)


def keep(lease: Lease, selection: Selection, pulled: Pulled, learned: Learned) -> dict[str, Any]:
    """Save the run, and return what the space that serves it must say."""
    run, home = new_run_id(), lease.database.settings.medkg_home
    register_runs(lease, [run])
    lease.write(_LIST_MODALITIES, modalities=list(MODALITIES))
    notes = learned.notes | {"selection": asdict(selection)}
    pending = np.zeros(len(learned.vectors), int) if learned.pending is None else learned.pending
    checksum = save_run(
        home / "runs" / run, pulled, learned.embedder, learned.vectors, learned.gate, pending, notes
    )
    return {
        "run": run,
        "checksum": checksum,
        "selection": selection.to_json(),
        "model": learned.embedder.recipe.model,
        "modalities": list(pulled.contents),
        "entities": int(np.count_nonzero(learned.vectors.any(1))),
        "facts": len(pulled.subgraph.triples),
        "fingerprint": pulled.fingerprint,
        "mrr": learned.notes["metrics"].get("mrr"),
    }
