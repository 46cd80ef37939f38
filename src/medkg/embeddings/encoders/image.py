"""Encodes images with a pretrained backbone."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from medkg.embeddings.encoders.base import Encoder, Vector
from medkg.embeddings.encoders.pretrained import Pretrained
from medkg.io.images import read_image


class ImageEncoder(Encoder):
    """Encodes an image, scaled to 224 by 224 pixels, as a backbone's pooled output.

    A backbone with no trained pooling layer gives its class token instead.
    """

    def __init__(
        self, name: str, locate: Callable[[str], Path], device: torch.device, commit: str | None
    ) -> None:
        self.name, self.device, self._locate = name, device, locate
        self.pretrained = Pretrained(name, device, commit)

    @property
    def revision(self) -> str:
        return f"{self.pretrained.commit} 224 pixels" + ", class token" * (not self._backbone[1])

    @cached_property
    def _backbone(self) -> tuple[Any, bool]:
        return self.pretrained.model("vision_model")

    @torch.no_grad()
    def states(self, pixels: torch.Tensor) -> Any:
        """Run the backbone on [n, 3, height, width] pixels from 0 to 1."""
        model = self._backbone[0]
        mean, std = (values.view(3, 1, 1) for values in self.pretrained.pixel_statistics)
        accepted = inspect.signature(model.forward).parameters
        options: dict[str, Any] = {}
        if "interpolate_pos_encoding" in accepted:  # it may have been trained at another size
            options["interpolate_pos_encoding"] = True
        if "noise" in accepted:  # a masked autoencoder would drop and shuffle patches at random
            model.config.mask_ratio = 0.0
            order = torch.arange((pixels.shape[-1] // model.config.patch_size) ** 2)
            options["noise"] = order.expand(len(pixels), -1).to(self.device)
        normalised = ((pixels - mean) / std).to(self.device, next(model.parameters()).dtype)
        with self.pretrained.reporting("run"):
            return model(normalised, **options)

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        vectors: list[Vector | None] = []
        for start in range(0, len(contents), 16):
            paths = map(self._locate, contents[start : start + 16])
            pictures = np.stack([np.asarray(read_image(path).resize((224, 224))) for path in paths])
            output = self.states(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255)
            pooled = output.get("pooler_output") if self._backbone[1] else None
            if pooled is None:
                states = output.last_hidden_state
                pooled = states.mean((2, 3)) if states.ndim == 4 else states[:, 0]
            vectors += list(pooled.flatten(1).half().cpu().numpy())
        return vectors
