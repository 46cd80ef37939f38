"""Split fusion, for graphs whose entities nearly all have content, as a dictionary's do.

A vector's even columns are structure and its odd ones content, and each half learns to rank alone.
In a sum, the structure would memorise the facts and leave the content nothing to learn.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from medkg.embeddings.answers import Ints

STRUCTURE, CONTENT = slice(0, None, 2), slice(1, None, 2)
CONTENT_SHARPNESS = 22.0  # on the unit sphere
BALANCES = (0.5, 1.0, 2.0, 2.8, 3.5, 4.5, 6.0)
_FEWEST_ENTITIES, _DESCRIBED_SHARE = 1000, 0.8


def is_described_graph(triples: Ints, has_content: NDArray[np.bool_]) -> bool:
    described = has_content[triples[:, 0]] & has_content[triples[:, 2]]
    return bool(has_content.sum() >= _FEWEST_ENTITIES and described.mean() >= _DESCRIBED_SHARE)


class Split(nn.Module):
    balance: Tensor  # the content half's length, which validation sets

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("balance", torch.tensor(3.5))

    def forward(self, structure: Tensor, content: Tensor) -> Tensor:
        return torch.stack([structure, normalize(content) * self.balance], 2).flatten(1)
