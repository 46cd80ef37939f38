"""Defines the encoder layer of MKGViLT, and the two that the paper compares it with."""

from typing import cast

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from medkg.vqa.recipe import HEAD_WIDTH


class EncoderLayer(nn.Module):
    """A transformer encoder layer of the kind `modified`, `standard` or `vit`.

    The paper's `modified` layer computes u = LN(LN(attention(z))) + z and v = LN(MLP(LN(u))) + u,
    and returns v + z. The `standard` layer is post-norm, and the `vit` layer is pre-norm.
    """

    def __init__(self, kind: str, width: int) -> None:
        super().__init__()
        self.kind = kind
        self.in_projection = nn.Linear(width, 3 * width)
        self.out_projection = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(
            nn.LayerNorm(width) for _ in range(4 if kind == "modified" else 2)
        )

    def forward(self, z: Tensor, mask: Tensor) -> Tensor:
        """Transform [rows, tokens, width] states. Token i attends to j where `mask[row, i, j]`."""
        first, second, *rest = self.norms
        if self.kind == "standard":
            u = first(z + self._attend(z, mask))
            output = second(u + self.mlp(u))
        elif self.kind == "vit":
            u = z + self._attend(first(z), mask)
            output = u + self.mlp(second(u))
        else:
            u = second(first(self._attend(z, mask))) + z
            output = rest[1](self.mlp(rest[0](u))) + u + z
        return cast(Tensor, output)

    def _attend(self, z: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            self.in_projection(z).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        )
        attended = scaled_dot_product_attention(query, key, value, mask[:, None])
        output: Tensor = self.out_projection(attended.transpose(1, 2).flatten(2))
        return output
