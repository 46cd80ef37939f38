"""Ranks missing links by the model's exact score."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from medkg.database.connection import Database
from medkg.database.entities import Entity
from medkg.embeddings.evaluation.ranking import score_all
from medkg.errors import InputError, NotFoundError
from medkg.graph_schema.kinds import Kind
from medkg.prediction.evidence import linked_ids, supporting_paths
from medkg.spaces.query.search import COLUMNS, no_vector
from medkg.spaces.store.runs import Run

_NAMES = "UNWIND $ids AS id MATCH (n:Entity {id: id}) RETURN id, coalesce(n.name, id)"


def predict(
    database: Database,
    run: Run,
    subject: Entity | Tensor,
    relation: str,
    side: str | None,
    top: int,
) -> pd.DataFrame:
    """Return the `top` links that the graph lacks for an entity, or for a new compound's vector.

    `side` says whether heads or tails are predicted.
    """
    if relation not in run.relations:
        raise NotFoundError(f"the space {run.space.name!r} was not trained on {relation}")
    entity = subject if isinstance(subject, Entity) else None
    if isinstance(subject, Entity):
        if subject.id not in run.rows:
            raise no_vector(subject, run.space)
        subject = run.vectors[run.rows[subject.id]]
    side = _open_side(run, relation, entity, side)
    number = list(run.relations).index(relation) + len(run.relations) * (side == "head")
    allowed = run.has_vector & np.isin(run.kinds, run.relations[relation][side])
    if entity:
        known = [entity.id, *linked_ids(database, entity.id, relation, outgoing=side == "tail")]
        allowed[[run.rows[key] for key in known if key in run.rows]] = False
    scores = score_all(run.embedder.model, subject[None], number, run.vectors)[0].numpy()
    order = np.flatnonzero(allowed)
    order = order[np.argsort(-scores[order], kind="stable")]
    rows: list[tuple[str, str, str, float]] = []
    # Entities that were deleted since the run are passed over.
    while len(order) and len(rows) < top:
        page, order = np.split(order, [top - len(rows)])
        names = dict(map(tuple, database.read(_NAMES, ids=[run.ids[i] for i in page])))
        rows += [
            (run.ids[i], names[run.ids[i]], str(run.kinds[i]), float(scores[i]))
            for i in page
            if run.ids[i] in names
        ]

    def similarity(ids: list[str]) -> dict[str, float]:
        ids = [key for key in ids if key in run.rows]
        vectors = run.vectors[[run.rows[key] for key in ids]]
        return dict(zip(ids, torch.cosine_similarity(vectors, subject[None]).tolist(), strict=True))

    result = pd.DataFrame(rows, columns=COLUMNS)
    result["paths"] = [
        supporting_paths(database, entity.id if entity else None, relation, side, key, similarity)
        for key, *_ in rows
    ]
    result.attrs = {"relation": relation, "side": side}
    return result


def _open_side(run: Run, relation: str, entity: Entity | None, side: str | None) -> str:
    """Choose to predict tails, unless the subject's kind occurs only as this relation's tail."""
    if side not in (None, "head", "tail"):
        raise InputError(f"unknown side {side!r}: use head or tail")
    kinds, kind = run.relations[relation], entity.kind if entity else Kind.METABOLITE
    for open_end, own_end in (("tail", "head"), ("head", "tail")):
        if side in (None, open_end) and kind in kinds[own_end]:
            return open_end
    if entity is None:  # content alone has no kind, and may describe anything
        return side or "tail"
    raise InputError(
        f"{relation} runs from {'/'.join(kinds['head'])} to {'/'.join(kinds['tail'])}, "
        f"which leaves no {side or 'end'} to find for {entity}, a {kind}"
    )
