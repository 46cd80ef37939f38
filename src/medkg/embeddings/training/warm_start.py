"""Describes a trained model from which training on a changed graph can start."""

from dataclasses import dataclass

from torch import Tensor

from medkg.embeddings.data.triples import Ints
from medkg.embeddings.embedder import Embedder


@dataclass(frozen=True)
class Earlier:
    """A trained model, and each present entity's and relation's row in it, or -1."""

    embedder: Embedder
    vectors: Tensor
    entities: Ints
    relations: Ints
