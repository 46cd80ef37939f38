"""This package reads HMDB's XML exports, versions 3 to 5."""

from collections.abc import Callable, Sequence
from pathlib import Path

from medkg.errors import InputError
from medkg.ingest.readers.hmdb.documents import xml_files
from medkg.ingest.readers.hmdb.elements import local_name
from medkg.ingest.readers.hmdb.metabolites import MetaboliteReader
from medkg.ingest.readers.hmdb.proteins import ProteinReader
from medkg.ingest.readers.hmdb.records import RecordReader
from medkg.ingest.readers.hmdb.stream import stream_records
from medkg.ingest.stage import Stage
from medkg.progress import Progress

# Both exports link metabolites to proteins. As two sources, each can withdraw only its own links.
_READERS = {
    "metabolite": ("hmdb", MetaboliteReader),
    "protein": ("hmdb_proteins", ProteinReader),
}


def read_hmdb(paths: Sequence[Path], stage_for: Callable[[str], Stage], progress: Progress) -> None:
    """Stage every metabolite and protein record in these files, archives and folders."""
    count = 0
    for name, file in xml_files(paths):
        readers: dict[str, RecordReader] = {}
        for element, lines_before in stream_records(name, file):
            tag = local_name(element.tag)
            try:
                if tag not in readers:
                    if tag not in _READERS:
                        raise InputError(f"expected <metabolite> or <protein>, found <{tag}>")
                    source, reader = _READERS[tag]
                    readers[tag] = reader(stage_for(source))
                readers[tag].read(element)
            except InputError as error:
                line = lines_before + (element.sourceline or 0)
                raise InputError(f"{name}, line {line}: {error}") from error
            count += 1
            if count % 200 == 0:
                progress("Reading records", count)
        if not readers:
            raise InputError(f"{name}: holds no HMDB records")
