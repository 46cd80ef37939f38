"""This module reads images, and stores them in the home under their content hash."""

import hashlib
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from medkg.errors import InputError
from medkg.io.files import atomic_write

# A DICOM file with no preamble starts with the marker, or with a tag of group 2 or 8.
_DICOM_WITHOUT_PREAMBLE = (b"DICM", b"\x02\x00", b"\x08\x00", b"\x00\x08")


def read_image(path: Path) -> Image.Image:
    """Read a JPEG, PNG or DICOM file as the upright 8-bit RGB image that a viewer would show."""
    try:
        with path.open("rb") as file:
            start = file.read(132)
        if start[128:] == b"DICM" or start.startswith(_DICOM_WITHOUT_PREAMBLE):
            return _read_dicom(path)
        with Image.open(path, formats=("JPEG", "PNG")) as opened:
            image = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable JPEG, PNG or DICOM image ({error})") from error
    if image.mode.startswith("I"):  # Pillow would clip 16-bit values, not scale them
        values = np.asarray(image)
        # Scanners fill 10, 12 or 14 of the 16 bits.
        depth = max(8, (int(values.max()).bit_length() + 1) // 2 * 2)
        image = _to_8_bit(values, 0, 2**depth - 1)
    background = Image.new("RGBA", image.size, "black")
    return Image.alpha_composite(background, image.convert("RGBA")).convert("RGB")


def _read_dicom(path: Path) -> Image.Image:
    from medkg.io.dicom import read_dicom

    try:
        return _to_8_bit(*read_dicom(path, Image.MAX_IMAGE_PIXELS or np.inf)).convert("RGB")
    except Exception as error:  # pydicom and its decoders share no base exception
        reason = " ".join(str(error).split())
        raise InputError(f"{path}: not a readable DICOM image ({reason})") from error


def _to_8_bit(values: NDArray[Any], black: float, white: float) -> Image.Image:
    levels = (values.astype(np.float32) - black) * (255 / (white - black or 1))
    return Image.fromarray(levels.clip(0, 255).round().astype(np.uint8))


def content_hash(path: Path) -> str:
    """Return the SHA-256 hash of the file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ImageStore:
    """An image store is the home's folder of images, each named by its content hash."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "images"

    def path(self, digest: str) -> Path:
        """Return where the image with this content hash is stored, whether or not it exists."""
        if not re.fullmatch("[0-9a-f]{64}", digest):
            raise InputError(f"an entity's `image` must be a SHA-256 content hash, not {digest!r}")
        return self.folder / digest

    def add(self, digest: str, original: Path) -> None:
        """Copy an image into the store, unless it is there already."""
        target = self.path(digest)
        if not target.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(target) as unfinished:
                shutil.copyfile(original, unfinished)
