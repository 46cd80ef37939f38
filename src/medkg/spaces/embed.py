"""The main job: pull, encode, train, evaluate, publish."""

from medkg.database.connection import Database
from medkg.database.lease import hold_lease
from medkg.database.sources import require_complete
from medkg.embeddings.devices import choose_device
from medkg.embeddings.encoders.cache import encode_contents
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.io.images import ImageStore
from medkg.progress import Progress, timed
from medkg.results import EmbedReport
from medkg.spaces.selection import Selection
from medkg.spaces.snapshot import pull
from medkg.spaces.store.history import described, recorded
from medkg.spaces.store.publish import publish
from medkg.spaces.store.registry import claim_name
from medkg.spaces.training import keep, learn


def embed(
    database: Database,
    space: str | None,
    selection: Selection,
    recipe: Recipe,
    options: RunOptions,
    progress: Progress,
) -> EmbedReport:
    home, device = database.settings.medkg_home, choose_device(options.device)
    seconds: dict[str, float] = {}
    with hold_lease(database, "medkg embed") as lease:
        require_complete(database)
        space, selection = claim_name(database, space, selection)
        progress("Pulling the graph")
        with timed(seconds, "pull"):
            pulled = pull(database, selection, recipe.used_modalities)
        with recorded(lease, space, "embed") as entry:
            with timed(seconds, "encode"):
                locate = ImageStore(home).path
                encoded = encode_contents(pulled.contents, recipe, device, home, locate, progress)
            with timed(seconds, "train"):
                splits = pulled.subgraph.split()
                learned = learn(pulled, splits, encoded, recipe, options, home, progress)
            with timed(seconds, "publish"):
                facts = keep(lease, selection, pulled, learned)
                publish(lease, space, pulled.subgraph.ids, learned.vectors.numpy(), facts, progress)
            entry |= described(learned.embedder.recipe, learned.notes, pulled.fingerprint)
            entry |= {"outcome": "published", "run": facts["run"]}
    used = {name: encoded.features[name] for name in learned.embedder.widths}
    return EmbedReport(
        space=space,
        run=facts["run"],
        model=recipe.model,
        device=str(device),
        entities=facts["entities"],
        facts=facts["facts"],
        held_out_facts=len(learned.gate),
        mrr=facts["mrr"],
        metrics=learned.notes["metrics"],
        modalities={name: int((found.rows >= 0).sum()) for name, found in used.items()},
        unreadable=encoded.unreadable,
        capped_entities=pulled.capped,
        steps=learned.notes["schedule"]["step"],
        seconds=seconds,
    )
