"""The encoder layer of MKGViLT, and the two that the paper compares it with."""

from typing import cast

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from medkg.vqa.recipe import HEAD_WIDTH


class Layer(nn.Module):
    """`modified`: u = LN(LN(attention(z))) + z; v = LN(MLP(LN(u))) + u; the output is v + z.

    `standard` normalises after each sum, and `vit` before each part.
    """

    def __init__(self, kind: str, width: int) -> None:
        super().__init__()
        self.kind = kind
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(
            nn.LayerNorm(width) for _ in range(4 if kind == "modified" else 2)
        )

    def forward(self, z: Tensor, visible: Tensor) -> Tensor:
        """`z` is [rows, tokens, width]. `visible[row, i, j]` lets token i attend to token j."""
        first, second, *rest = self.norms
        if self.kind == "standard":
            u = first(z + self._attend(z, visible))
            output = second(u + self.mlp(u))
        elif self.kind == "vit":
            u = z + self._attend(first(z), visible)
            output = u + self.mlp(second(u))
        else:
            u = second(first(self._attend(z, visible))) + z
            output = rest[1](self.mlp(rest[0](u))) + u + z
        return cast(Tensor, output)

    def _attend(self, z: Tensor, visible: Tensor) -> Tensor:
        query, key, value = (
            self.project(z).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        )
        attended = scaled_dot_product_attention(query, key, value, visible[:, None])
        merged: Tensor = self.merge(attended.transpose(1, 2).flatten(2))
        return merged
