"""Joint fusion, for graphs of records: a compound's vector is computed, not looked up.

One hidden layer takes its modalities and the facts that it states. A vector of its own would learn
that each missing fact is false, and so rank last the very links that are sought.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize, pad, relu

from medkg.embeddings.data.triples import AnswerIndex, Ints, Mask
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.projections import HIDDEN, ROW_MULTIPLE, Inlet, Views
from medkg.embeddings.kernels.similarities import dot
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.sparse_embedding import Table

_SHARPNESS = 2.9  # times the model's own, as records lie on the unit sphere
_FACT_DROPOUT = 0.4
_LONGEST = 2500
_MOST_FACTS = 512  # of a record; an entity with more keeps a vector of its own too
_MOST_TRAITS = 50_000
_FEWEST_RECORDS, _RECORD_SHARE = 1000, 0.8


def _find_records(triples: Ints, carrying: Mask) -> Mask:
    """Entities with content that state facts, and are hardly ever the tail of one."""
    stated, received = (np.bincount(triples[:, end], minlength=len(carrying)) for end in (0, 2))
    return np.asarray(carrying & (stated > 4 * received) & (stated <= _MOST_FACTS))


def is_graph_of_records(triples: Ints, carrying: Mask) -> bool:
    records = _find_records(triples, carrying)
    return bool(records.sum() >= _FEWEST_RECORDS and records[triples[:, 0]].mean() >= _RECORD_SHARE)


def _common_traits(triples: Ints, records: Mask) -> Tensor:
    """[K, 2]: the (relation, tail) pairs that several records share."""
    stated = triples[records[triples[:, 0]]]
    keys, counts = np.unique(stated[:, 1] * len(records) + stated[:, 2], return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: min(int((counts > 1).sum()), _MOST_TRAITS)]
    return torch.from_numpy(np.stack(np.divmod(keys[kept], len(records)), 1))


class JointFusion(Embedder):
    view = Inlet
    frequency_power = 0.85
    penalty_share = 0.2
    rate_share = 0.4
    dense_rate = 1e-3
    dense_decay = 0.5
    by_row = (*Embedder.by_row, "joint.table.", "joint.traits")

    def __init__(
        self,
        recipe: Recipe,
        entity_count: int,
        relation_count: int,
        widths: Mapping[str, int],
        stored: Mapping[str, Tensor],
    ) -> None:
        super().__init__(recipe, entity_count, relation_count, widths, stored)
        self.joint = _RecordNetwork(stored["joint.traits"], recipe.dimension)

    @classmethod
    def untrained(
        cls,
        recipe: Recipe,
        triples: Ints,
        relation_count: int,
        carrying: Mask,
        widths: Mapping[str, int],
    ) -> Self:
        records = _find_records(triples, carrying)
        traits = {"joint.traits": _common_traits(triples, records)}
        embedder = cls(recipe, len(carrying), relation_count, widths, traits)
        embedder.records = records
        return embedder

    def follow(self, index: AnswerIndex) -> None:
        super().follow(index)
        self.joint.spell(index, self.records)

    def longest_phase(self, epoch_steps: float) -> float:
        """Records share their weights, so more of them need no more steps."""
        return max(_LONGEST, int((~self.records).sum()) / 16)

    def take_over(self, old: Embedder, entities: Ints, relations: Ints) -> None:
        super().take_over(old, entities, relations)
        if isinstance(old, JointFusion):
            stating, tails = self.joint.traits.cpu().numpy().T
            wanted = pd.MultiIndex.from_arrays([relations[stating], entities[tails]])
            known = pd.MultiIndex.from_arrays(list(old.joint.traits.numpy().T))
            self.joint.table.weight.zero_()
            self.joint.table.copy_rows(old.joint.table, known.get_indexer(wanted))

    def own_vectors(self, ids: Tensor) -> Tensor:
        return super().own_vectors(ids) * ~self.joint.records[ids].unsqueeze(1)

    def content(self, views: Views) -> Tensor:
        placed: Tensor = self.joint(views.total)
        return placed

    def integrate(
        self, ids: Tensor, structure: Tensor, views: Views, seed: int | None = None
    ) -> tuple[Tensor, Tensor]:
        facts = self.joint.facts(ids[views.places], seed)
        return structure.index_add(0, views.places, self.joint(views.total + facts)), facts

    def rankers(self) -> list[tuple[slice, float]]:
        return [(slice(None), self.model.sharpness * _SHARPNESS)]


class _RecordNetwork(nn.Module):
    traits: Tensor
    records: Tensor
    starts: Tensor
    stated: Tensor

    def __init__(self, traits: Tensor, dimension: int) -> None:
        super().__init__()
        self.register_buffer("traits", traits)
        self.table = Table(torch.randn(len(traits), HIDDEN) * 0.3, rate=3.0, by_entry=True)
        self.bias = nn.Parameter(torch.full((HIDDEN,), 0.1))
        self.output = nn.Parameter(torch.randn(dimension, HIDDEN) * HIDDEN**-0.5)

    def spell(self, index: AnswerIndex, records: Mask) -> None:
        """Note each record's traits. They follow from the graph, so a run does not store them."""
        relations, tails = self.traits.cpu().numpy().T
        traits, heads = index.known(tails, relations + index.relation_count)
        order = np.argsort(heads, kind="stable")
        order = order[records[heads[order]]]
        starts = np.searchsorted(heads[order], np.arange(len(records) + 1))
        for name, array in (("records", records), ("starts", starts), ("stated", traits[order])):
            self.register_buffer(name, torch.from_numpy(array).to(self.traits.device), False)

    def facts(self, ids: Tensor, seed: int | None = None) -> Tensor:
        """[n, HIDDEN]: the sum of each one's traits, over the root of their number.

        With a `seed` some are left out, so that it learns to find facts that it was not told.
        """
        counts = self.starts[ids + 1] - self.starts[ids]
        owners = torch.repeat_interleave(counts)
        places = (self.starts[ids] - counts.cumsum(0) + counts)[owners]
        places += torch.arange(len(owners), device=ids.device)
        share = 1.0
        if seed is not None:
            random, share = torch.Generator(ids.device).manual_seed(seed), 1 - _FACT_DROPOUT
            kept = torch.rand(len(places), generator=random, device=ids.device) < share
            owners, places = owners[kept], places[kept]
            counts = owners.bincount(minlength=len(ids))
        distinct, rows = self.stated[places].unique(return_inverse=True)
        weights = (counts * share).rsqrt()[owners]
        offsets = counts.cumsum(0) - counts
        return embedding_bag(
            rows, self.table(distinct), offsets, None, 2, False, "sum", False, weights
        )

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = pad(relu(inputs + self.bias), (0, 0, 0, -len(inputs) % ROW_MULTIPLE))
        return normalize(dot(hidden, self.output)[: len(inputs)])
