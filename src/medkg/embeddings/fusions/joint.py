"""Implements joint fusion, for graphs such as HMDB in which compounds are the heads of most facts.

An inductive entity has content, and is the head of facts but hardly ever the tail. A trait is a
(relation, tail) pair that several inductive entities share.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize, pad, relu

from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.fusions.base import Dimensions, Representation, TrainingDefaults
from medkg.embeddings.fusions.projections import HIDDEN, ROW_MULTIPLE, InputProjection, Views
from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.models import Model
from medkg.embeddings.sparse_embedding import SparseEmbedding

_LOGIT_SCALE_FACTOR = 2.9  # inductive vectors have unit length, so their distances are small
_FACT_DROPOUT = 0.4
_MAX_PHASE_STEPS = 2500
_MAX_FACTS = 512  # an entity with more facts keeps a structural vector too
_MAX_TRAITS = 50_000
_MIN_ENTITIES, _MIN_SHARE_OF_FACTS = 1000, 0.8


def _find_inductive(triples: Ints, has_features: Mask) -> Mask:
    as_head, as_tail = (np.bincount(triples[:, end], minlength=len(has_features)) for end in (0, 2))
    return np.asarray(has_features & (as_head > 4 * as_tail) & (as_head <= _MAX_FACTS))


def suits_joint_fusion(triples: Ints, has_features: Mask) -> bool:
    """Tell whether inductive entities are many, and are the heads of most facts."""
    inductive = _find_inductive(triples, has_features)
    share = inductive[triples[:, 0]].mean()
    return bool(inductive.sum() >= _MIN_ENTITIES and share >= _MIN_SHARE_OF_FACTS)


def _common_traits(triples: Ints, inductive: Mask) -> Tensor:
    """Return the most frequent traits, as [K, 2] rows of relation and tail."""
    facts = triples[inductive[triples[:, 0]]]
    keys, counts = np.unique(facts[:, 1] * len(inductive) + facts[:, 2], return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: min(int((counts > 1).sum()), _MAX_TRAITS)]
    return torch.from_numpy(np.stack(np.divmod(keys[kept], len(inductive)), 1))


class JointFusion(Representation):
    """One hidden layer computes an inductive entity's vector from its content and its traits.

    A free vector for each compound would learn that every missing fact is false, and so rank last
    the very links that are to be predicted.
    """

    projection_class = InputProjection
    defaults = TrainingDefaults(
        frequency_power=0.85,
        regularization_scale=0.2,
        lr_scale=0.4,
        dense_lr=1e-3,
        dense_weight_decay=0.5,
    )
    indexed_state = (*Representation.indexed_state, "joint.table.", "joint.traits")

    def __init__(self, model: Model, sizes: Dimensions, state: Mapping[str, Tensor]) -> None:
        super().__init__(model, sizes, state)
        self.joint = _InductiveEncoder(state["joint.traits"], model.dimension)

    @classmethod
    def untrained(cls, model: Model, sizes: Dimensions, triples: Ints, has_features: Mask) -> Self:
        inductive = _find_inductive(triples, has_features)
        fusion = cls(model, sizes, {"joint.traits": _common_traits(triples, inductive)})
        fusion.is_inductive = inductive
        return fusion

    def set_triples(self, index: AnswerIndex) -> None:
        self.joint.set_triples(index, self.is_inductive)

    def max_phase_steps(self, epoch_steps: float) -> float:
        """Inductive entities share their weights, so more of them need no more steps."""
        return max(_MAX_PHASE_STEPS, int((~self.is_inductive).sum()) / 16)

    def warm_start(self, old: Representation, entities: Ints, relations: Ints) -> None:
        super().warm_start(old, entities, relations)
        if isinstance(old, JointFusion):
            trait_relations, tails = self.joint.traits.cpu().numpy().T
            traits = pd.MultiIndex.from_arrays([relations[trait_relations], entities[tails]])
            old_traits = pd.MultiIndex.from_arrays(list(old.joint.traits.numpy().T))
            self.joint.table.weight.zero_()
            self.joint.table.copy_rows(old.joint.table, old_traits.get_indexer(traits))

    def structural_vectors(self, ids: Tensor) -> Tensor:
        return super().structural_vectors(ids) * ~self.joint.is_inductive[ids].unsqueeze(1)

    def content(self, views: Views) -> Tensor:
        vectors: Tensor = self.joint(views.total)
        return vectors

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        traits = self.joint.embed_traits(ids[views.positions], seed)
        return structure.index_add(0, views.positions, self.joint(views.total + traits)), traits

    def scored_columns(self, logit_scale: float) -> list[tuple[slice, float]]:
        return [(slice(None), logit_scale * _LOGIT_SCALE_FACTOR)]


class _InductiveEncoder(nn.Module):
    traits: Tensor
    is_inductive: Tensor
    offsets: Tensor  # entity i has the traits `trait_ids[offsets[i] : offsets[i + 1]]`
    trait_ids: Tensor

    def __init__(self, traits: Tensor, dimension: int) -> None:
        super().__init__()
        self.register_buffer("traits", traits)
        weight = torch.randn(len(traits), HIDDEN) * 0.3
        self.table = SparseEmbedding(weight, lr_scale=3.0, elementwise=True)
        self.bias = nn.Parameter(torch.full((HIDDEN,), 0.1))
        self.output = nn.Parameter(torch.randn(dimension, HIDDEN) * HIDDEN**-0.5)

    def set_triples(self, index: AnswerIndex, inductive: Mask) -> None:
        """Index each entity's traits. They follow from the graph, so a run does not save them."""
        relations, tails = self.traits.cpu().numpy().T
        traits, heads = index.known(tails, relations + index.relation_count)
        order = np.argsort(heads, kind="stable")
        order = order[inductive[heads[order]]]
        offsets = np.searchsorted(heads[order], np.arange(len(inductive) + 1))
        buffers = {"is_inductive": inductive, "offsets": offsets, "trait_ids": traits[order]}
        for name, array in buffers.items():
            self.register_buffer(name, torch.from_numpy(array).to(self.traits.device), False)

    def embed_traits(self, ids: Tensor, seed: int | None = None) -> Tensor:
        """Return the sum of each entity's trait embeddings over the root of their number.

        With a `seed`, traits are dropped at random, so that the model learns to infer them.
        """
        counts = self.offsets[ids + 1] - self.offsets[ids]
        owners = torch.repeat_interleave(counts)
        positions = (self.offsets[ids] - counts.cumsum(0) + counts)[owners]
        positions += torch.arange(len(owners), device=ids.device)
        kept_share = 1.0
        if seed is not None:
            random, kept_share = torch.Generator(ids.device).manual_seed(seed), 1 - _FACT_DROPOUT
            kept = torch.rand(len(positions), generator=random, device=ids.device) < kept_share
            owners, positions = owners[kept], positions[kept]
            counts = owners.bincount(minlength=len(ids))
        distinct, rows = self.trait_ids[positions].unique(return_inverse=True)
        weights = (counts * kept_share).rsqrt()[owners]
        bag_offsets = counts.cumsum(0) - counts
        return embedding_bag(
            rows, self.table(distinct), bag_offsets, mode="sum", per_sample_weights=weights
        )

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = pad(relu(inputs + self.bias), (0, 0, 0, -len(inputs) % ROW_MULTIPLE))
        return normalize(dot(hidden, self.output)[: len(inputs)])
