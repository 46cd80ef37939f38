"""Reads where the findings in a training image are, from SLAKE's bounding boxes and masks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from medkg.errors import InputError
from medkg.io.images import content_hash, read_image
from medkg.io.json_files import read_json
from medkg.vqa.visual.data.image_features import random_affine, view_seed

_SIDE = 112
_Boxes = list[dict[str, tuple[float, float, float, float]]]


@dataclass(frozen=True)
class Findings:
    """The organs and diseases that are annotated in a list of images."""

    labels: list[str]
    annotated: Tensor  # [images]: whether the image has annotations
    presence: Tensor  # [images, labels]: whether the image shows the finding
    coverage: Tensor  # [images, views, patches, labels]: the fraction of the patch that it covers


def read_findings(folder: Path, paths: Sequence[Path], views: int, grid: int) -> Findings:
    """Read the `detection.json` and `mask.png` beside each image, if each has its own folder.

    The regions are augmented like the image's views, and pooled to `grid` by `grid` patches.
    """
    grey_levels = _read_grey_levels(folder / "mask.txt")
    own_folders = len({path.parent for path in paths}) == len(paths)
    files = [path.with_name("detection.json") for path in paths]
    annotated = [own_folders and file.exists() for file in files]
    regions = [
        _regions(path, read_json(file, _Boxes), grey_levels) if is_annotated else {}
        for path, file, is_annotated in zip(paths, files, annotated, strict=True)
    ]
    labels = sorted({label for image_regions in regions for label in image_regions})
    presence = torch.zeros(len(paths), len(labels), dtype=torch.bool)
    coverage = torch.zeros(len(paths), views, grid * grid, len(labels), dtype=torch.half)
    for row, (path, image_regions) in enumerate(zip(paths, regions, strict=True)):
        if image_regions:
            columns = [labels.index(label) for label in image_regions]
            planes, digest = torch.stack(list(image_regions.values())).float(), content_hash(path)
            presence[row, columns] = True
            for number in range(views):
                pooled = adaptive_avg_pool2d(random_affine(planes, view_seed(digest, number)), grid)
                coverage[row, number, :, columns] = pooled.flatten(1).T.half()
    return Findings(labels, torch.tensor(annotated), presence, coverage)


def _read_grey_levels(path: Path) -> dict[str, int]:
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    grey_levels = {}
    for number, line in enumerate(lines, 1):
        grey_level, _, label = map(str.strip, line.partition(":"))
        if grey_level.isdecimal():
            grey_levels[label] = int(grey_level)
        elif line.strip():
            raise InputError(f"{path}, line {number}: expected a grey level, a colon and a label")
    return grey_levels


def _regions(image_path: Path, boxes: _Boxes, grey_levels: dict[str, int]) -> dict[str, Tensor]:
    """Return each label's region of the image, from its mask or else from its boxes."""
    x_scale, y_scale = (_SIDE / size for size in read_image(image_path).size)
    regions: dict[str, Tensor] = {}
    for label, (x, y, width, height) in (item for box in boxes for item in box.items()):
        region = regions.setdefault(label.strip(), torch.zeros(_SIDE, _SIDE, dtype=torch.bool))
        rows = slice(max(int(y * y_scale), 0), math.ceil((y + height) * y_scale))
        region[rows, max(int(x * x_scale), 0) : math.ceil((x + width) * x_scale)] = True
    if (path := image_path.with_name("mask.png")).exists():
        small = read_image(path).resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
        mask = torch.from_numpy(np.array(small)[..., 0])
        for label in regions.keys() & grey_levels.keys():
            if (outlined := mask == grey_levels[label]).any():
                regions[label] = outlined
    return regions
