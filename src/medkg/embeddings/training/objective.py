"""Combines the ranking loss, the contrastive loss and the regularization of one batch."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from medkg.embeddings.data.features import Features
from medkg.embeddings.data.triples import AnswerIndex
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.projections import Views
from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.models import Model
from medkg.embeddings.sparse_embedding import gather_rows
from medkg.embeddings.training.losses import contrastive_loss, margin_loss, softmax_loss
from medkg.embeddings.training.sampling import Batch

_REFERENCE_DEGREE = 37  # the mean degree at which a model's own regularization weight applies
_SINGLE_MODALITY_SHARE = 0.3  # the share of content-only queries that keep one modality
_NEGATIVE_RELATIONS = 512  # relation prediction ranks up to this many other relations


def regularization_weight(embedder: Embedder, index: AnswerIndex) -> float:
    """Return the recipe's weight, or else the default for this model, fusion and graph."""
    if embedder.recipe.regularization is not None:
        return embedder.recipe.regularization
    weight = embedder.model.regularization * embedder.representation.defaults.regularization_scale
    if embedder.model.sign > 0:  # the fewer facts an entity has, the sooner a product overfits
        weight *= (_REFERENCE_DEGREE / max(len(index.answers) / index.entity_count, 2)) ** 0.25
    return weight


def batch_loss(
    embedder: Embedder,
    features: Mapping[str, Features],
    batch: Batch,
    regularization: float,
    contrastive: bool,
) -> Tensor:
    """Return the loss, summed over the batch's queries."""
    recipe, model, representation = embedder.recipe, embedder.model, embedder.representation
    ids, positions = torch.cat([batch.entities, batch.candidates], 1).unique(return_inverse=True)
    subjects, candidates = positions.split([batch.entities.shape[1], batch.candidates.shape[1]], 1)
    vectors = structure = representation.structural_vectors(ids)
    loss = torch.zeros((), device=ids.device)
    if features:
        views, uniform_draws = representation.views(ids, features), batch.uniform_draws.flatten()
        vectors, structural = representation.integrate(
            ids, structure, views, int(uniform_draws[0] * 2**24)
        )
        rows = torch.full_like(ids, -1)
        rows[views.positions] = torch.arange(len(views.positions), device=ids.device)
        rows = rows[subjects.flatten()]
        if contrastive and recipe.contrastive_weight:
            mean = _mean_contrastive_loss(
                embedder, structural, views, rows[uniform_draws.argsort()]
            )
            loss = loss + recipe.contrastive_weight * subjects.numel() * mean
    entities = gather_rows(vectors, subjects)
    if features and recipe.structure_dropout and representation.defaults.structure_dropout:
        entities = _drop_structure(
            embedder, entities, views, rows, uniform_draws / recipe.structure_dropout
        )
    answers = candidates.gather(1, batch.answers)
    if model.predicts_relations and recipe.loss == "softmax":
        relations, relation_loss = _relation_prediction(
            model, batch, entities, gather_rows(vectors, answers)
        )
        loss = loss + relation_loss
    else:
        relations = model.relation_rows(batch.relations)
    keys = model.key(gather_rows(vectors, candidates), relations)
    queries = model.query(entities, relations)
    for columns, logit_scale in representation.scored_columns(model.logit_scale):
        compared = model.compare(
            queries[..., columns].contiguous(), keys[..., columns].contiguous()
        )
        if recipe.loss == "softmax":
            loss = loss + softmax_loss(compared, model.sign * logit_scale, batch)
        else:
            loss = loss + margin_loss(compared * model.sign, batch)
    if regularization:
        used = torch.cat([subjects, answers], 1).flatten()
        penalty = (
            representation.penalties(model, structure, vectors)
            @ used.bincount(minlength=len(ids)).float()
        )
        penalty = penalty + model.relation_penalty(relations).expand(subjects.shape).sum()
        loss = loss + regularization * penalty
    return loss


def _relation_prediction(
    model: Model, batch: Batch, entities: Tensor, answers: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the queries' relation rows, and the cross-entropy of predicting each relation."""
    asked = batch.relations.flatten()
    competitors = torch.arange(
        min(2 * model.relation_count, _NEGATIVE_RELATIONS), device=asked.device
    )
    ids, positions = torch.cat([asked, competitors]).unique(return_inverse=True)
    rows, own = model.relation_rows(ids), positions[: len(asked)]
    scores = dot(model.relation_query(entities, answers).flatten(0, 1), rows)
    return gather_rows(rows, own.view_as(batch.relations)), cross_entropy(
        scores, own, reduction="sum"
    )


def _drop_structure(
    embedder: Embedder, entities: Tensor, views: Views, rows: Tensor, uniform_draws: Tensor
) -> Tensor:
    """Replace the subjects whose draw is below one by the vector of their content alone.

    Some keep only one modality. Candidates keep their structure, as head queries would suffer.
    """
    chosen = ((uniform_draws < 1) & (rows >= 0)).nonzero()[:, 0]
    present, count = views.present[:, rows[chosen]], len(views.present)
    single = (uniform_draws[chosen] / _SINGLE_MODALITY_SHARE * count).long()
    alone = present & (torch.arange(count, device=rows.device).unsqueeze(1) == single)
    content_only = embedder.representation.content(
        views.select(rows[chosen], torch.where(alone.any(0), alone, present))
    )
    return entities.flatten(0, 1).index_copy(0, chosen, content_only).view_as(entities)


def _mean_contrastive_loss(
    embedder: Embedder, structural: Tensor, views: Views, order: Tensor
) -> Tensor:
    """Contrast the first entities in `order` that have any features."""
    recipe = embedder.recipe
    chosen = order[order >= 0][: recipe.contrastive_entities].unique()
    if len(chosen) < 2:
        return structural.new_zeros(())
    views = views.select(chosen)
    stacked = torch.stack([gather_rows(structural, chosen), *views.modalities])
    if embedder.representation.defaults.normalize_views:
        stacked = normalize(stacked, dim=-1)
    present = torch.cat([torch.ones_like(views.present[:1]), views.present])
    return contrastive_loss(stacked, present, recipe.temperature) / len(chosen)
