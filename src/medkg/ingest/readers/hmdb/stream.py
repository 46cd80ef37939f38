"""This module streams records out of XML, in memory that depends only on the largest record."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from lxml import etree

from medkg.errors import InputError
from medkg.ingest.readers.hmdb.documents import Stream
from medkg.ingest.readers.hmdb.elements import Element, local_name

MAX_RECORD_BYTES = 128 << 20
MAX_RECORD_MARKUP = 2_000_000  # tags and attributes; the largest real record has a fifth of it
_CHUNK_BYTES = 1 << 18
_DECLARATION = b"<?xml "
_DECLARATION_WITH_BOM = codecs.BOM_UTF8 + _DECLARATION
_HTML = re.compile(rb"<(!doctype\s+)?html\b", re.IGNORECASE)
_PARSER_OPTIONS: dict[str, Any] = {
    "events": ("start",),
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "remove_blank_text": True,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
}


def stream_records(name: str, file: Stream) -> Iterator[tuple[Element, int]]:
    """Yield each record with the number of lines in the file before its XML document.

    A record is cleared when the next one is requested.
    """
    lines_before = 0
    try:
        for (_, lines_before), pieces in groupby(_pieces(file), key=itemgetter(0)):
            for record in _parse_document(name, (data for _, data in pieces)):
                yield record, lines_before
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+$", "", str(error.msg)).strip()
        line = lines_before + (error.lineno or 1)
        raise InputError(f"{name}, line {line}: broken or truncated XML ({cause})") from error
    except (EOFError, zlib.error, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{name}: the archive is truncated or damaged ({error})") from error


def _pieces(file: Stream) -> Iterator[tuple[tuple[int, int], bytes]]:
    """Yield the bytes, keyed by document number and first line. HMDB 3 concatenates documents."""
    document, lines = (0, 0), 0
    # Ending a chunk with its line keeps a declaration in one piece.
    while chunk := file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES):
        # Looking for one byte is many times quicker, and rules out most chunks.
        declares = b"?" in chunk and _DECLARATION in chunk
        pieces = (
            chunk.replace(_DECLARATION_WITH_BOM, _DECLARATION).split(_DECLARATION)
            if declares
            else [chunk]
        )
        for i, piece in enumerate(pieces):
            if i:
                document, piece = (document[0] + 1, lines), _DECLARATION + piece
            yield document, piece
            lines += _count(piece, "\n")


def _count(piece: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(character)))


def _parse_document(name: str, pieces: Iterator[bytes]) -> Iterator[Element]:
    parser = root = None
    unfinished_bytes = unfinished_markup = 0
    for piece in pieces:
        if parser is None:
            if not piece.strip():
                continue
            # Only the root raises an event, as one for every element would double the time.
            parser = etree.XMLPullParser(
                tag=_root_tag(name, piece), huge_tree=True, **_PARSER_OPTIONS
            )
        parser.feed(piece)
        for _, started in parser.read_events():
            root = started if root is None else root
        unfinished_bytes += len(piece)
        # Each tag or attribute takes over 100 bytes of memory, however short its text.
        unfinished_markup += _count(piece, "<") + _count(piece, "=")
        if root is not None and local_name(root.tag) == "hmdb" and len(root) > 1:
            for record in root[:-1]:
                yield record
                record.clear()  # clear it first, as detaching a full element takes quadratic time
            del root[:-1]
            unfinished_bytes = unfinished_markup = 0
        if unfinished_markup > MAX_RECORD_MARKUP:
            raise InputError(
                f"{name}: a record is over the limit of {MAX_RECORD_MARKUP:,} tags and attributes"
            )
        if unfinished_bytes > MAX_RECORD_BYTES:
            raise InputError(f"{name}: a record is over the limit of {MAX_RECORD_BYTES >> 20} MB")
    if parser is not None:
        root = parser.close()
        yield from root if local_name(root.tag) == "hmdb" else [root]


def _root_tag(name: str, start: bytes) -> str:
    """Check how a document starts, before any of its entities could be expanded."""
    if _HTML.search(start, 0, 1000):
        raise InputError(f"{name}: this is an HTML page, not an HMDB export: download it again")
    parser = etree.XMLPullParser(**_PARSER_OPTIONS)
    for tag in re.finditer(rb"[^>]*>?", start):
        try:
            parser.feed(tag[0])
        except etree.XMLSyntaxError:
            if b"<" in start[:16]:
                raise
            break
        for _, root in parser.read_events():
            declared = root.getroottree().docinfo.internalDTD
            if declared is not None and (declared.entities() or declared.system_url):
                raise InputError(f"{name}: declares XML entities or an external DTD: refused")
            if local_name(root.tag) not in ("hmdb", "metabolite", "protein"):
                raise InputError(
                    f"{name}: not an HMDB export: its root is <{local_name(root.tag)}>"
                )
            return str(root.tag)
    raise InputError(f"{name}: not XML: medkg reads HMDB's XML exports")
