"""Encodes images with a frozen backbone, under random affine and gamma augmentation."""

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
_BATCH_SIZE = 8


def read_pixels(path: Path) -> Tensor:
    """Return a [3, SIDE, SIDE] tensor, scaled from 0 to 1 so that bit depth has no effect."""
    image = ImageOps.autocontrast(read_image(path), preserve_tone=True).resize((SIDE, SIDE))
    return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255


def random_affine(planes: Tensor, seed: int) -> Tensor:
    """Rotate, scale and shift [channels, height, width] planes slightly, unless the seed is 0.

    It never flips them, because questions ask about left and right.
    """
    if not seed:
        return planes
    uniform = random.Random(seed).uniform
    angle, scale = uniform(-0.15, 0.15), uniform(0.85, 1.08)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    matrix = torch.tensor([[[cos, -sin, uniform(-0.08, 0.08)], [sin, cos, uniform(-0.08, 0.08)]]])
    grid = affine_grid(matrix, [1, *planes.shape], align_corners=False)
    return grid_sample(planes[None], grid, align_corners=False)[0]


def view_seed(digest: str, number: int) -> int:
    """Return a view's seed, which is 0 for the original and otherwise comes from the image's hash.

    Every run therefore uses the same views, and finds them in the cache.
    """
    return number and int(digest[:12], 16) + number


class Backbone(Encoder):
    """A frozen image encoder, which gives one global feature and then a feature for each patch."""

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
        """Return the shape of one image's features, which is [1 + patches, channels]."""
        return tuple(self.features(torch.zeros(1, 3, SIDE, SIDE)).shape[1:])

    def features(self, pixels: Tensor) -> Tensor:
        """Return the half-precision features of an [images, 3, SIDE, SIDE] batch."""
        if self._model is None:
            states = pixel_unshuffle(avg_pool2d(pixels, 2), 16)
        else:
            states = self._model.states(pixels).last_hidden_state
        if states.ndim == 4:
            patches = states.flatten(2).mT
            global_feature = patches.mean(1, keepdim=True)
        else:  # a transformer puts its class and register tokens before the patches
            global_feature, patches = (
                states[:, :1],
                states[:, -(math.isqrt(states.shape[1]) ** 2) :],
            )
        return torch.cat([global_feature, patches], 1).half().cpu()

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        """Encode views, each named by its image's hash and its seed in hexadecimal."""
        read = lru_cache(1)(read_pixels)

        def pixels(content: str) -> Tensor:
            digest, seed = content.split()[0], int(content.split()[1], 16)
            gamma = math.exp(random.Random(-seed).uniform(-0.25, 0.25)) if seed else 1
            return random_affine(read(self._paths[digest]), seed) ** gamma

        vectors: list[Vector | None] = []
        for start in range(0, len(contents), _BATCH_SIZE):
            batch = torch.stack(
                [pixels(content) for content in contents[start : start + _BATCH_SIZE]]
            )
            vectors += list(self.features(batch).flatten(1).numpy())
        return vectors

    def encode_views(
        self, paths: Sequence[Path], count: int, home: Path, progress: Progress
    ) -> Tensor:
        """Return the [images, count, 1 + patches, channels] features, cached in the home."""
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
        vectors = cached_vectors(self, distinct, cache, "Encoding images", progress)
        stacked = torch.from_numpy(np.stack([vectors[name] for name in names]))
        return stacked.view(len(paths), count, *self.shape)
