import torch
from torch import Tensor, nn

from medkg.embeddings.kernels import summed_distances
from medkg.embeddings.models.base import Model
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.similarities import dot


class ERMLP(Model):
    """w · relu(W [h; r; t] + b) (Dong et al. 2014).

    The hidden layer is q + k, from the query and the tail. As relu(x) = (x + |x|) / 2, the score
    is two linear terms and a signed L1 distance, which the fused kernel computes.
    """

    sharpness = 3.0
    learning_rate = 0.1
    regularization = 0.01

    def __init__(self, relation_count: int, recipe: Recipe) -> None:
        super().__init__(relation_count, recipe)
        size = self.dimension
        self.from_query = nn.Parameter(torch.randn(size, 2 * size) * size**-0.5)
        self.from_tail = nn.Parameter(torch.randn(size, size) * size**-0.5)
        self.bias = nn.Parameter(torch.zeros(size))
        self.output = nn.Parameter(-torch.ones(size) * size**-0.5)

    @property
    def fused(self) -> bool:
        return True

    def query(self, entities: Tensor, relations: Tensor) -> Tensor:
        joined = torch.cat([entities, relations.expand_as(entities)], -1)
        return dot(joined, self.from_query) + self.bias

    def key(self, entities: Tensor, relations: Tensor) -> Tensor:
        return dot(entities, self.from_tail)

    def compare(self, queries: Tensor, keys: Tensor) -> Tensor:
        half = self.output / 2
        linear = (queries @ half).unsqueeze(-1) + (keys @ half).unsqueeze(-2)
        sizes = half.abs()
        return linear + summed_distances(queries * sizes, keys * -sizes, signs=half.sign())
