"""This module finds the XML documents in files, archives and folders."""

import gzip
import zipfile
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path, PurePath
from typing import IO

from medkg.errors import InputError

Stream = IO[bytes] | BufferedIOBase


def xml_files(paths: Sequence[Path]) -> Iterator[tuple[str, Stream]]:
    """Yield each XML file's name and open stream. Archives are recognised by their content."""
    for given in paths:
        files = [given]
        if given.is_dir():
            files = [
                path
                for path in sorted(given.rglob("*"))
                if _is_data(path.relative_to(given), (".xml", ".xml.gz", ".zip")) and path.is_file()
            ]
            if not files:
                raise InputError(f"{given}: this folder holds no .xml, .xml.gz or .zip files")
        for path in files:
            try:
                yield from _open(path)
            except OSError as error:
                raise InputError(f"{path}: cannot be read: {error.strerror}") from error
            except zipfile.BadZipFile as error:
                raise InputError(f"{path}: the zip archive is truncated or damaged") from error
            except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
                raise InputError(f"{path}: cannot be unzipped ({error}): unzip it first") from error


def _is_data(path: PurePath, suffixes: tuple[str, ...]) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path.name.lower().endswith(suffixes) and not hidden


def _open(path: Path) -> Iterator[tuple[str, Stream]]:
    with path.open("rb") as file:
        magic = file.peek(2)[:2]
        if magic == b"\x1f\x8b":
            with gzip.open(file) as unpacked:
                yield str(path), unpacked
        elif magic == b"PK":
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if _is_data(PurePath(name), (".xml",))]
                if not names:
                    raise InputError(f"{path}: this archive holds no .xml files")
                for name in sorted(names):
                    with archive.open(name) as member:
                        yield f"{path}:{name}", member
        else:
            yield str(path), file
