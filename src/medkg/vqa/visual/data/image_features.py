"""A frozen backbone's features of a picture, and of moved and shaded views of it."""

import math
import random
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from PIL import ImageOps
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, pixel_unshuffle

from medkg.embeddings.devices import free_bytes
from medkg.embeddings.encoders.base import Encoder, Vector
from medkg.embeddings.encoders.cache import cached_vectors
from medkg.embeddings.encoders.image import ImageEncoder
from medkg.errors import TrainingError
from medkg.io.images import content_hash, read_image
from medkg.progress import Progress
from medkg.vqa.recipe import NO_BACKBONE

SIDE = 224
_BATCH = 8


def read_pixels(path: Path) -> Tensor:
    """[3, SIDE, SIDE], stretched to run from 0 to 1, so that bit depth makes no difference."""
    image = ImageOps.autocontrast(read_image(path), preserve_tone=True).resize((SIDE, SIDE))
    return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255


def moved(planes: Tensor, view: int) -> Tensor:
    """View 0 is the picture itself. None is mirrored, as questions ask about left and right."""
    if not view:
        return planes
    draw = random.Random(view).uniform
    angle, scale = draw(-0.15, 0.15), draw(0.85, 1.08)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    matrix = torch.tensor([[[cos, -sin, draw(-0.08, 0.08)], [sin, cos, draw(-0.08, 0.08)]]])
    grid = affine_grid(matrix, [1, *planes.shape], align_corners=False)
    return grid_sample(planes[None], grid, align_corners=False)[0]


def view_seed(digest: str, number: int) -> int:
    """From the picture alone, so that every run finds its views in the cache."""
    return number and int(digest[:12], 16) + number


class Backbone(Encoder):
    """A picture's features are [1 + grid², channels]: its summary, and then its patches."""

    chunk = 64

    def __init__(self, name: str, device: torch.device, commit: str | None = None) -> None:
        self.name = name
        self._model = None if name == NO_BACKBONE else ImageEncoder(name, Path, device, commit)
        self._paths: dict[str, Path] = {}

    @property
    def commit(self) -> str | None:
        return self._model.pretrained.commit if self._model else None

    @property
    def revision(self) -> str:
        return f"{self.commit} views"

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.features(torch.zeros(1, 3, SIDE, SIDE)).shape[1:])

    def features(self, pixels: Tensor) -> Tensor:
        if self._model is None:
            states = pixel_unshuffle(avg_pool2d(pixels, 2), 16)
        else:
            states = self._model.states(pixels).last_hidden_state
        if states.ndim == 4:
            patches = states.flatten(2).mT
            summary = patches.mean(1, keepdim=True)
        else:  # a transformer puts tokens of its own before the patches
            summary, patches = states[:, :1], states[:, -(math.isqrt(states.shape[1]) ** 2) :]
        return torch.cat([summary, patches], 1).half().cpu()

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        read = lru_cache(1)(read_pixels)

        def pixels(content: str) -> Tensor:
            digest, view = content.split()[0], int(content.split()[1], 16)
            gamma = math.exp(random.Random(-view).uniform(-0.25, 0.25)) if view else 1
            return moved(read(self._paths[digest]), view) ** gamma

        vectors: list[Vector | None] = []
        for start in range(0, len(contents), _BATCH):
            batch = torch.stack([pixels(content) for content in contents[start : start + _BATCH]])
            vectors += list(self.features(batch).flatten(1).numpy())
        return vectors

    def views(self, paths: Sequence[Path], count: int, home: Path, progress: Progress) -> Tensor:
        """[pictures, views, ...] of features, through the home's cache."""
        needed = 5 * len(paths) * count * math.prod(self.shape)
        if needed > free_bytes(torch.device("cpu")):
            raise TrainingError(
                f"{count} views of {len(paths):,} images need {needed / 1e9:.1f} GB, more than is "
                "free: lower --views"
            )
        digests = [content_hash(path) for path in paths]
        self._paths |= zip(digests, paths, strict=True)
        names = [
            f"{digest} {view_seed(digest, n):013x}" for digest in digests for n in range(count)
        ]
        distinct, cache = list(dict.fromkeys(names)), home / "image_views.sqlite"
        found = cached_vectors(self, distinct, cache, "Encoding images", progress)
        stacked = torch.from_numpy(np.stack([found[name] for name in names]))
        return stacked.view(len(paths), count, *self.shape)
