"""Reading pictures, and keeping them in the home under their content hash."""

import hashlib
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from medkg.errors import InputError
from medkg.files import replacing


def read_image(path: Path) -> Image.Image:
    """A JPEG, PNG or DICOM picture as it is meant to be seen: upright 8-bit RGB."""
    try:
        with path.open("rb") as file:
            is_dicom = file.read(132)[128:] == b"DICM"
        if is_dicom:
            return _read_dicom(path)
        with Image.open(path, formats=("JPEG", "PNG")) as opened:
            image = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable JPEG, PNG or DICOM image ({error})") from error
    if image.mode.startswith("I"):  # Pillow would clip 16-bit values, not scale them
        values = np.asarray(image)
        # Scanners fill 10, 12 or 14 of the 16 bits.
        depth = max(8, (int(values.max()).bit_length() + 1) // 2 * 2)
        image = _scaled(values, 0, 2**depth - 1)
    backdrop = Image.new("RGBA", image.size, "black")
    return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")


def _read_dicom(path: Path) -> Image.Image:
    from pydicom import dcmread
    from pydicom.pixels import processing as pixels

    try:
        data = dcmread(path)
        frames = int(data.get("NumberOfFrames") or 1)
        if frames > 1:
            raise ValueError(f"it holds {frames} frames: save the one to ask about")
        if data.Rows * data.Columns > (Image.MAX_IMAGE_PIXELS or np.inf):
            raise ValueError(f"it has over {Image.MAX_IMAGE_PIXELS:,} pixels")
        values, shown = data.pixel_array, data.PhotometricInterpretation
        if shown == "PALETTE COLOR":
            values = pixels.apply_color_lut(values, data)[..., :3]
        if values.ndim == 3:
            return _scaled(values, 0, max(values.max(), 255))
        # Two values beyond any pixel go through the window too, and come out as its ends.
        rescaled = pixels.apply_modality_lut(values, data)
        if data.get("WindowWidth") and data.get("WindowCenter") is not None:
            windowed = pixels.apply_windowing(np.append(rescaled, [-1e12, 1e12]), data)
            values, ends = windowed[:-2].reshape(values.shape), windowed[-2:]
        else:
            values = pixels.apply_voi(rescaled, data)
            ends = np.array([values.min(), values.max()], float)
    except Exception as error:  # pydicom and its decoders share no base
        reason = " ".join(str(error).split())
        raise InputError(f"{path}: not a readable DICOM image ({reason})") from error
    return _scaled(values, *(ends[::-1] if shown == "MONOCHROME1" else ends)).convert("RGB")


def _scaled(values: NDArray[Any], black: float, white: float) -> Image.Image:
    shades = (values.astype(np.float32) - black) * (255 / (white - black or 1))
    return Image.fromarray(shades.clip(0, 255).round().astype(np.uint8))


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ImageStore:
    def __init__(self, home: Path) -> None:
        self.folder = home / "images"

    def path(self, digest: str) -> Path:
        if not re.fullmatch("[0-9a-f]{64}", digest):
            raise InputError(f"an entity's `image` must be a SHA-256 content hash, not {digest!r}")
        return self.folder / digest

    def add(self, digest: str, original: Path) -> None:
        target = self.path(digest)
        if not target.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(target) as unfinished:
                shutil.copyfile(original, unfinished)
