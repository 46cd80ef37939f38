"""This module reads a DICOM file's pixels as a viewer would display them."""

import threading
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, dcmread, uid
from pydicom.pixels import processing
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder

# pydicom's own decoders for these are under the GPL, or cannot read 12-bit JPEG.
_JPEG_SYNTAXES = (
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    *uid.JPEGLSTransferSyntaxes,
)
_PLUGIN = "imagecodecs"
_PLUGIN_LOCK = threading.Lock()

# An enhanced DICOM file keeps the rescale and the window in these sequences.
_DISPLAY_SEQUENCES = ("PixelValueTransformationSequence", "FrameVOILUTSequence")


def read_dicom(path: Path, max_pixels: float) -> tuple[NDArray[Any], float, float]:
    """Return the pixel values, the value to show as black, and the value to show as white."""
    # pydicom reads a file with no preamble, but only if the marker that ends one is gone too.
    data = dcmread(BytesIO(path.read_bytes().removeprefix(b"DICM")), force=True)
    if (frames := int(data.get("NumberOfFrames") or 1)) > 1:
        raise ValueError(f"it holds {frames} frames: save the one to ask about")
    if "Rows" not in data:
        raise ValueError("it holds no image")
    if data.Rows * data.Columns > max_pixels:
        raise ValueError(f"it has over {max_pixels:,} pixels")
    stored = _stored_pixels(data)
    if data.PhotometricInterpretation == "PALETTE COLOR":
        stored = processing.apply_color_lut(stored, data)[..., :3]
    if stored.ndim == 3:
        return stored, 0, max(stored.max(), 255)

    _apply_functional_groups(data)
    padding = _is_padding(data, stored)
    values = processing.apply_modality_lut(stored, data)
    if data.get("WindowWidth") and data.get("WindowCenter") is not None:
        # Two values beyond any pixel go through the window too, and come out as its ends.
        windowed = processing.apply_windowing(np.append(values, [-1e12, 1e12]), data)
        values, (black, white) = windowed[:-2].reshape(stored.shape), windowed[-2:]
    else:
        values = processing.apply_voi(values, data)
        shown = values if padding.all() else values[~padding]
        black, white = float(shown.min()), float(shown.max())
    # A file may state its inversion in both ways, which still means one inversion.
    shape = data.get("PresentationLUTShape")
    if data.PhotometricInterpretation == "MONOCHROME1" or shape == "INVERSE":
        black, white = white, black
    return np.where(padding, black, values), black, white


def _stored_pixels(data: Dataset) -> NDArray[Any]:
    if "TransferSyntaxUID" not in data.file_meta:  # a file with no header has none
        data.file_meta.TransferSyntaxUID = {
            (True, True): uid.ImplicitVRLittleEndian,
            (False, True): uid.ExplicitVRLittleEndian,
        }.get(data.original_encoding, uid.ExplicitVRBigEndian)  # type: ignore[arg-type]
    if (syntax := data.file_meta.TransferSyntaxUID) in _JPEG_SYNTAXES:
        decoder = get_decoder(syntax)
        with _PLUGIN_LOCK:
            if _PLUGIN not in decoder.available_plugins:
                decoder.add_plugin(_PLUGIN, (__name__, "decode_frame"))
        data.pixel_array_options(decoding_plugin=_PLUGIN)
    return data.pixel_array


def is_available(syntax: str) -> bool:
    """Tell pydicom which compressions this module decodes as its plugin."""
    return syntax in _JPEG_SYNTAXES


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    """Decode one frame for pydicom, which then handles its sign and its colour space."""
    import imagecodecs

    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(frame)
        runner.set_option("jls_precision", runner.bits_stored)  # the sign is the top stored bit
    else:
        unconverted = "RGB" if runner.samples_per_pixel == 3 else None
        pixels = imagecodecs.jpeg8_decode(frame, colorspace=unconverted, outcolorspace=unconverted)
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    runner.set_option("planar_configuration", 0)
    return bytes(pixels.tobytes())


def _apply_functional_groups(data: Dataset) -> None:
    """Copy an enhanced file's display settings to the top level, where pydicom reads them."""
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in data.get(name, [])[:1]:
            for sequence in _DISPLAY_SEQUENCES:
                for settings in group.get(sequence, [])[:1]:
                    data.update(settings)


def _is_padding(data: Dataset, stored: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the pixels that lie outside the scanned area."""
    if (value := data.get("PixelPaddingValue")) is None:
        return np.zeros(stored.shape, bool)
    limit = data.get("PixelPaddingRangeLimit")
    # The cast corrects a negative padding value that was written as an unsigned number.
    low, high = np.sort(np.array([value, value if limit is None else limit]).astype(stored.dtype))
    return np.asarray((stored >= low) & (stored <= high))
