"""The loss of one batch."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import normalize

from medkg.embeddings.embedder import Embedder, Views
from medkg.embeddings.fusion import Features
from medkg.embeddings.losses import contrastive_loss, margin_loss, softmax_loss
from medkg.embeddings.sampling import Batch
from medkg.embeddings.sparse import take


def batch_loss(
    embedder: Embedder, features: Mapping[str, Features], batch: Batch, contrastive: bool
) -> Tensor:
    """Summed over the batch's queries."""
    recipe, model = embedder.recipe, embedder.model
    ids, places = torch.cat([batch.entities, batch.candidates], 1).unique(return_inverse=True)
    asking, candidates = places.split([batch.entities.shape[1], batch.candidates.shape[1]], 1)
    vectors = structure = embedder.structure(ids)
    loss = torch.zeros((), device=ids.device)
    if features:
        views = embedder.views(ids, features)
        vectors = embedder.integrate(structure, views)
        if contrastive and recipe.contrastive_weight:
            order = asking.flatten()[batch.chance.flatten().argsort()]
            mean = _contrast(embedder, structure, views, order)
            loss = loss + recipe.contrastive_weight * asking.numel() * mean
    entities = take(vectors, asking)
    if features and recipe.structure_dropout:
        # These queries stand in for new entities. Candidates stay whole, or head queries suffer.
        dropped = (batch.chance < recipe.structure_dropout) & views.present.any(0)[asking]
        entities = torch.where(dropped.unsqueeze(-1), take(views.content, asking), entities)
    relations = model.relation_rows(batch.relations)
    keys = model.key(take(vectors, candidates), relations)
    compared = model.compare(model.query(entities, relations), keys)
    if recipe.loss == "softmax":
        loss = loss + softmax_loss(compared, model.sign * model.sharpness, batch)
    else:
        loss = loss + margin_loss(compared * model.sign, batch)
    strength = model.regularization if recipe.regularization is None else recipe.regularization
    if strength:
        used = torch.cat([asking, candidates.gather(1, batch.answers)], 1).flatten()
        sizes = model.entity_penalty(structure)
        if features:
            # The first ties an entity to its content. The second draws well-connected entities to
            # the origin, which lets head queries tell them from their bare look-alikes.
            sizes = (sizes + model.entity_penalty(vectors)) / 2
        penalty = sizes @ used.bincount(minlength=len(ids)).float()
        penalty = penalty + model.relation_penalty(relations).expand(asking.shape).sum()
        loss = loss + strength * penalty
    return loss


def _contrast(embedder: Embedder, structure: Tensor, views: Views, order: Tensor) -> Tensor:
    """The mean contrastive loss of the first entities in `order` that carry any modality."""
    recipe = embedder.recipe
    chosen = order[views.present.any(0)[order]][: recipe.contrastive_entities].unique()
    if len(chosen) < 2:
        return structure.new_zeros(())
    present = views.present[:, chosen]
    stacked = torch.stack([take(view, chosen) for view in (structure, *views.modalities)])
    if recipe.fusion == "learned":
        stacked = normalize(stacked, dim=-1)
    present = torch.cat([torch.ones_like(present[:1]), present])
    return contrastive_loss(stacked, present, recipe.temperature) / len(chosen)
