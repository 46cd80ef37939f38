"""Where the findings of a training picture lie, from SLAKE's boxes and masks."""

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
from medkg.vqa.visual.data.image_features import moved, view_seed

_SIDE = 112
_Boxes = list[dict[str, tuple[float, float, float, float]]]


@dataclass(frozen=True)
class Findings:
    labels: list[str]
    annotated: Tensor  # [pictures]
    present: Tensor  # [pictures, labels]
    cover: Tensor  # [pictures, views, patches, labels]: how much of each patch, from 0 to 1


def read_findings(folder: Path, paths: Sequence[Path], views: int, grid: int) -> Findings:
    """A picture alone in its folder may have a `detection.json` and a `mask.png` beside it."""
    shades = _mask_shades(folder / "mask.txt")
    alone = len({path.parent for path in paths}) == len(paths)
    files = [path.with_name("detection.json") for path in paths]
    annotated = [alone and file.exists() for file in files]
    regions = [
        _regions(path, read_json(file, _Boxes), shades) if has else {}
        for path, file, has in zip(paths, files, annotated, strict=True)
    ]
    labels = sorted({label for found in regions for label in found})
    present = torch.zeros(len(paths), len(labels), dtype=torch.bool)
    cover = torch.zeros(len(paths), views, grid * grid, len(labels), dtype=torch.half)
    for row, (path, found) in enumerate(zip(paths, regions, strict=True)):
        if found:
            columns = [labels.index(label) for label in found]
            planes, digest = torch.stack(list(found.values())).float(), content_hash(path)
            present[row, columns] = True
            for number in range(views):
                pooled = adaptive_avg_pool2d(moved(planes, view_seed(digest, number)), grid)
                cover[row, number, :, columns] = pooled.flatten(1).T.half()
    return Findings(labels, torch.tensor(annotated), present, cover)


def _mask_shades(path: Path) -> dict[str, int]:
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    shades = {}
    for number, line in enumerate(lines, 1):
        shade, _, label = map(str.strip, line.partition(":"))
        if shade.isdecimal():
            shades[label] = int(shade)
        elif line.strip():
            raise InputError(f"{path}, line {number}: expected a grey level, a colon and a label")
    return shades


def _regions(picture: Path, boxes: _Boxes, shades: dict[str, int]) -> dict[str, Tensor]:
    """Each label's part of the picture: its mask where it has one, and else its boxes."""
    across, down = (_SIDE / size for size in read_image(picture).size)
    regions: dict[str, Tensor] = {}
    for label, (x, y, width, height) in (item for box in boxes for item in box.items()):
        region = regions.setdefault(label.strip(), torch.zeros(_SIDE, _SIDE, dtype=torch.bool))
        rows = slice(max(int(y * down), 0), math.ceil((y + height) * down))
        region[rows, max(int(x * across), 0) : math.ceil((x + width) * across)] = True
    if (path := picture.with_name("mask.png")).exists():
        small = read_image(path).resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
        mask = torch.from_numpy(np.array(small)[..., 0])
        for label in regions.keys() & shades.keys():
            if (outlined := mask == shades[label]).any():
                regions[label] = outlined
    return regions
