"""Write a synthetic HMDB release: copies of hmdb25k with distinct ids and text, plus sweat."""

import gzip
import re
import zipfile
from pathlib import Path


def write_release(data: Path, target: Path, copies: int, with_sweat: bool = True) -> Path:
    if target.exists():
        return target
    text = gzip.decompress((data / "hmdb25k" / "hmdb25k_metabolites.xml.gz").read_bytes())
    start, end = text.index(b"<metabolite>"), text.rindex(b"</hmdb>")
    unfinished = target.with_suffix(".partial")
    with unfinished.open("wb") as file:
        file.write(text[:start])
        for copy in range(copies):
            file.write(_copy(text[start:end], copy))
        if with_sweat:
            with zipfile.ZipFile(data / "hmdb_xml" / "sweat_metabolites.zip") as archive:
                sweat = archive.read("sweat_metabolites.xml")
            file.write(sweat[sweat.index(b"<metabolite>") : sweat.rindex(b"</hmdb>")])
        file.write(b"</hmdb>\n")
    return unfinished.rename(target)


def _copy(records: bytes, copy: int) -> bytes:
    if not copy:
        return records
    records = re.sub(rb"\s*<accession>HMDB\d{5}</accession>", b"", records)
    records = records.replace(b"<accession>HMDB0", b"<accession>HMDB%d" % copy)
    records = records.replace(b"<description>", b"<description>Variant %d. " % copy)
    records = records.replace(b"\n  <name>", b"\n  <name>Variant %d of " % copy)
    return re.sub(rb"<inchikey>.", b"<inchikey>" + bytes([ord("A") + copy]), records)
