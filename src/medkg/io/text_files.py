"""This module reads the lines of a text file, gzipped or not, in the encodings that Excel saves."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, cast

from medkg.errors import InputError

MAX_LINE_CHARACTERS = 16_000_000
_CHUNK_BYTES = 1 << 16  # chardet ignores everything after its `max_bytes`, which is 200,000
# Left to choose among all encodings, chardet takes a header with "µM" for Big5.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_WINDOWS_1252 = "Windows-1252"  # chardet's name for cp1252

# Almost any bytes decode as Windows-1252, so a wrong guess shows only in the text. Words in
# another script become runs of accented letters, and UTF-8 becomes sequences such as "Ã©".
_UTF8_CONTINUATION = f"[{bytes(range(0x80, 0xC0)).decode('cp1252', errors='ignore')}]"
_MOJIBAKE = re.compile(
    rf"[^\x00-\x7f]{{4,20}}|[\xc2-\xdf]{_UTF8_CONTINUATION}|[\xe0-\xef]{_UTF8_CONTINUATION}{{2}}"
)


@dataclass(frozen=True)
class TextFile:
    """A text file that can be read several times, and whose encoding is detected only once."""

    path: Path

    @cached_property
    def encoding(self) -> str:
        """Detect the encoding from the first chunk of the file that is not ASCII."""
        with self._open_bytes() as file:
            sample = _first_non_ascii_chunk(file)
        if not sample:
            return "utf-8"
        import chardet

        # chardet names no encoding for data that starts like a binary format, even valid UTF-8.
        return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"

    def first_lines(self) -> list[str]:
        """Return the lines at the start of the file, unchecked. The last may be cut short."""
        with self._open_text() as file:
            return file.read(1 << 14).splitlines()

    @contextmanager
    def lines(self) -> Iterator[Iterator[str]]:
        """Open the file as an iterator of lines, which refuses over-long and garbled ones."""
        with self._open_text() as file:
            yield self._checked_lines(file)

    def _checked_lines(self, file: TextIOWrapper) -> Iterator[str]:
        may_be_garbled, number = self.encoding == _WINDOWS_1252, 0
        while line := file.readline(MAX_LINE_CHARACTERS):
            number += 1
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{self.path}: a line is over the limit of {len(line):,} characters"
                )
            if may_be_garbled and not line.isascii() and (garbled := _MOJIBAKE.search(line)):
                raise InputError(
                    f"{self.path}, line {number}: not UTF-8 text, and as Windows-1252 it reads "
                    f"{garbled[0]!r}, so it uses another code page or mixes encodings: "
                    "save it as UTF-8"
                )
            yield line

    def _open_bytes(self) -> BinaryIO:
        if self.path.suffix.lower() == ".gz":
            return cast(BinaryIO, gzip.open(self.path))
        return self.path.open("rb")

    def _open_text(self) -> TextIOWrapper:
        encoding = self.encoding  # detected first, so that a failure leaves no file open
        return TextIOWrapper(self._open_bytes(), encoding, newline="")


def _first_non_ascii_chunk(file: BinaryIO) -> bytes:
    """Return the first chunk that has a non-ASCII byte, or empty bytes if there is none."""
    line_length = 0
    # The reader refuses an over-long line, so nothing after one needs to be scanned.
    while line_length < MAX_LINE_CHARACTERS and (chunk := file.read(_CHUNK_BYTES)):
        if not chunk.isascii():
            # The chunk may end inside its only UTF-8 character, which has up to three more bytes.
            return chunk + file.read(3)
        last_break = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        line_length = line_length + len(chunk) if last_break < 0 else len(chunk) - last_break - 1
    return b""
