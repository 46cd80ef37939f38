"""Joint fusion, for graphs of records: a compound's vector is computed, not looked up.

One hidden layer takes its modalities and the facts that it states. A vector of its own would learn
that each missing fact is false, and so rank last the very links that are sought.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize, pad, relu

from medkg.embeddings.answers import AnswerIndex, Ints
from medkg.embeddings.fusion import HIDDEN, ROW_MULTIPLE
from medkg.embeddings.similarities import dot
from medkg.embeddings.sparse import Table

SHARPNESS = 2.5  # times the model's own, as records lie on the unit sphere
REGULARIZATION = 0.2  # likewise
FREQUENCY_POWER = 1.0
FACT_DROPOUT = 0.3
_MOST_FACTS = 512  # of a record; an entity with more keeps a vector of its own too
_MOST_TRAITS = 50_000
_FEWEST_RECORDS, _RECORD_SHARE = 1000, 0.8


def find_records(triples: Ints, has_content: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Entities with content that state facts, and are hardly ever the tail of one."""
    stated, received = (np.bincount(triples[:, end], minlength=len(has_content)) for end in (0, 2))
    return np.asarray(has_content & (stated > 4 * received) & (stated <= _MOST_FACTS))


def is_graph_of_records(triples: Ints, has_content: NDArray[np.bool_]) -> bool:
    records = find_records(triples, has_content)
    return bool(records.sum() >= _FEWEST_RECORDS and records[triples[:, 0]].mean() >= _RECORD_SHARE)


def common_traits(triples: Ints, records: NDArray[np.bool_]) -> Tensor:
    """[K, 2]: the (relation, tail) pairs that several records share."""
    stated = triples[records[triples[:, 0]]]
    keys, counts = np.unique(stated[:, 1] * len(records) + stated[:, 2], return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: min(int((counts > 1).sum()), _MOST_TRAITS)]
    return torch.from_numpy(np.stack(np.divmod(keys[kept], len(records)), 1))


class Joint(nn.Module):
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

    def spell(self, index: AnswerIndex, records: NDArray[np.bool_]) -> None:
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
            random, share = torch.Generator(ids.device).manual_seed(seed), 1 - FACT_DROPOUT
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
