"""The loss of one batch."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from medkg.embeddings.data.features import Features
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.projections import Views
from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.models import Model
from medkg.embeddings.sparse_embedding import take
from medkg.embeddings.training.losses import contrastive_loss, margin_loss, softmax_loss
from medkg.embeddings.training.sampling import Batch

_ONE_MODALITY = 0.3  # of the queries that stand in for new entities
_RIVAL_RELATIONS = 512  # beside those that the batch asks about


def batch_loss(
    embedder: Embedder, features: Mapping[str, Features], batch: Batch, contrastive: bool
) -> Tensor:
    """Summed over the batch's queries."""
    recipe, model = embedder.recipe, embedder.model
    ids, places = torch.cat([batch.entities, batch.candidates], 1).unique(return_inverse=True)
    asking, candidates = places.split([batch.entities.shape[1], batch.candidates.shape[1]], 1)
    vectors = structure = embedder.own_vectors(ids)
    loss = torch.zeros((), device=ids.device)
    if features:
        views, chance = embedder.views(ids, features), batch.chance.flatten()
        vectors, structural = embedder.integrate(ids, structure, views, int(chance[0] * 2**24))
        rows = torch.full_like(ids, -1)
        rows[views.places] = torch.arange(len(views.places), device=ids.device)
        rows = rows[asking.flatten()]
        if contrastive and recipe.contrastive_weight:
            mean = _contrast(embedder, structural, views, rows[chance.argsort()])
            loss = loss + recipe.contrastive_weight * asking.numel() * mean
    entities = take(vectors, asking)
    if features and recipe.structure_dropout and embedder.asks_as_new:
        entities = _as_if_new(embedder, entities, views, rows, chance / recipe.structure_dropout)
    answers = candidates.gather(1, batch.answers)
    if model.ranks_relations and recipe.loss == "softmax":
        relations, missed = _rank_relations(model, batch, entities, take(vectors, answers))
        loss = loss + missed
    else:
        relations = model.relation_rows(batch.relations)
    keys = model.key(take(vectors, candidates), relations)
    queries = model.query(entities, relations)
    for columns, sharpness in embedder.rankers():
        compared = model.compare(
            queries[..., columns].contiguous(), keys[..., columns].contiguous()
        )
        if recipe.loss == "softmax":
            loss = loss + softmax_loss(compared, model.sign * sharpness, batch)
        else:
            loss = loss + margin_loss(compared * model.sign, batch)
    if strength := embedder.regularization:
        used = torch.cat([asking, answers], 1).flatten()
        penalty = embedder.penalties(structure, vectors) @ used.bincount(minlength=len(ids)).float()
        penalty = penalty + model.relation_penalty(relations).expand(asking.shape).sum()
        loss = loss + strength * penalty
    return loss


def _rank_relations(
    model: Model, batch: Batch, entities: Tensor, answers: Tensor
) -> tuple[Tensor, Tensor]:
    """The queries' relation rows, and the cross-entropy of finding each from its two entities."""
    asked = batch.relations.flatten()
    rivals = torch.arange(min(2 * model.relation_count, _RIVAL_RELATIONS), device=asked.device)
    ids, places = torch.cat([asked, rivals]).unique(return_inverse=True)
    rows, own = model.relation_rows(ids), places[: len(asked)]
    scores = dot(model.relation_query(entities, answers).flatten(0, 1), rows)
    return take(rows, own.view_as(batch.relations)), cross_entropy(scores, own, reduction="sum")


def _as_if_new(
    embedder: Embedder, entities: Tensor, views: Views, rows: Tensor, chance: Tensor
) -> Tensor:
    """Queries whose `chance` is below one ask from their content alone, or from a part of it.

    Candidates stay whole, or head queries suffer.
    """
    chosen = ((chance < 1) & (rows >= 0)).nonzero()[:, 0]
    present, count = views.present[:, rows[chosen]], len(views.present)
    single = (chance[chosen] / _ONE_MODALITY * count).long()
    alone = present & (torch.arange(count, device=rows.device).unsqueeze(1) == single)
    bare = embedder.content(views.among(rows[chosen], torch.where(alone.any(0), alone, present)))
    return entities.flatten(0, 1).index_copy(0, chosen, bare).view_as(entities)


def _contrast(embedder: Embedder, structural: Tensor, views: Views, order: Tensor) -> Tensor:
    """The mean contrastive loss of the first entities in `order` that carry any modality."""
    recipe = embedder.recipe
    chosen = order[order >= 0][: recipe.contrastive_entities].unique()
    if len(chosen) < 2:
        return structural.new_zeros(())
    views = views.among(chosen)
    stacked = torch.stack([take(structural, chosen), *views.modalities])
    if embedder.contrasts_directions:
        stacked = normalize(stacked, dim=-1)
    present = torch.cat([torch.ones_like(views.present[:1]), views.present])
    return contrastive_loss(stacked, present, recipe.temperature) / len(chosen)
