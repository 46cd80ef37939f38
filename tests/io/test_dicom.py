import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from medkg.io.images import read_image
from tests.helpers import REPORTED

WINDOWED, STRETCHED = [0, 128, 179, 255], [0, 140, 145, 255]
CLASSIC = REPORTED / "dicom-enhanced-window" / "classic.dcm"


def greys(path):
    """Of air, tissue, a lesion and bone."""
    return np.asarray(read_image(path))[[32, 45, 32, 32], [5, 32, 20, 32], 0].tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dicom-enhanced-window/enhanced.dcm", WINDOWED),
        ("dicom-jpeg-lossless/lossless.dcm", WINDOWED),
        ("dicom-padding/padded.dcm", STRETCHED),
        ("dicom-inverse-shape/inverse.dcm", STRETCHED),
        ("dicom-no-preamble/raw.dcm", STRETCHED),
    ],
)
def test_a_scan_is_shown_as_a_viewer_shows_it(name, expected):
    assert greys(REPORTED / name) == expected


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("syntax", [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEGExtended12Bit])
def test_the_compressions_that_hospitals_export(tmp_path, syntax, signed):
    data = pydicom.dcmread(CLASSIC)
    units = data.pixel_array * data.get("RescaleSlope", 1) + data.get("RescaleIntercept", 0)
    data.RescaleSlope, data.RescaleIntercept = 1, 0 if signed else -1024
    data.BitsStored, data.HighBit, data.PixelRepresentation = 12, 11, int(signed)
    stored = ((units - data.RescaleIntercept).astype(np.int16) & 0xFFF).astype(np.uint16)
    if syntax == uid.JPEGLSLossless:
        frame = imagecodecs.jpegls_encode(stored)
    else:
        options = {"lossless": True} if syntax == uid.JPEGLosslessSV1 else {"level": 100}
        frame = imagecodecs.jpeg8_encode(stored, bitspersample=12, **options)
    data.PixelData, data.file_meta.TransferSyntaxUID = encapsulate([bytes(frame)]), syntax
    data["PixelData"].VR = "OB"
    data.save_as(tmp_path / "scan.dcm")
    assert greys(tmp_path / "scan.dcm") == pytest.approx(WINDOWED, abs=1)


def test_a_frames_own_window_outranks_the_shared_one(tmp_path):
    data = pydicom.dcmread(CLASSIC)
    for name, width in (("Shared", 9000), ("PerFrame", data.WindowWidth)):
        window, group = pydicom.Dataset(), pydicom.Dataset()
        window.WindowCenter, window.WindowWidth = data.WindowCenter, width
        group.FrameVOILUTSequence = [window]
        setattr(data, f"{name}FunctionalGroupsSequence", [group])
    del data.WindowCenter, data.WindowWidth
    data.save_as(tmp_path / "scan.dcm")
    assert greys(tmp_path / "scan.dcm") == WINDOWED


@pytest.mark.parametrize("cut", [128, 132])
def test_a_file_that_lost_its_preamble(tmp_path, cut):
    (tmp_path / "scan").write_bytes(CLASSIC.read_bytes()[cut:])
    assert greys(tmp_path / "scan") == WINDOWED
