"""Describes a trained model from which training on a changed graph can start."""

from dataclasses import dataclass

from torch import Tensor

from medkg.embeddings.data.triples import Ints
from medkg.embeddings.embedder import Embedder


@dataclass(frozen=True)
class WarmStart:
    """A trained model, with the row in it of each present entity and relation, or -1."""

    embedder: Embedder
    vectors: Tensor
    entities: Ints
    relations: Ints
