"""Reading pictures, and keeping them in the home under their content hash."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from medkg.errors import InputError


def read_image(path: Path) -> Image.Image:
    """A JPEG or PNG as upright 8-bit RGB."""
    try:
        with Image.open(path, formats=("JPEG", "PNG")) as file:
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable JPEG or PNG image ({error})") from error
    if image.mode.startswith("I"):  # Pillow would clip 16-bit values, not scale them
        image = Image.fromarray((np.asarray(image) / 257).round().astype(np.uint8))
    backdrop = Image.new("RGBA", image.size, "black")
    return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")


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
            unfinished = target.with_suffix(f".{os.getpid()}")
            shutil.copyfile(original, unfinished)
            unfinished.replace(target)
