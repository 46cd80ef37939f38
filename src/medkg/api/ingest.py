"""`kg.ingest`."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from medkg.api.groups import Group
from medkg.errors import InputError
from medkg.graph_schema.relations import DERIVED_SOURCE
from medkg.results import LoadReport

if TYPE_CHECKING:
    from medkg.ingest.loading import Reader

_BUILT_IN_SOURCES = ("hmdb", "hmdb_proteins", "slake", "pvqa", DERIVED_SOURCE)


class Ingest(Group):
    """With `replace`, a source ends up holding exactly what the files hold."""

    def hmdb(self, *paths: str | PathLike[str], replace: bool = False) -> LoadReport:
        """Metabolite or protein exports: .xml, .gz or .zip files, or folders of them."""
        from medkg.ingest.hmdb import read_hmdb

        files = [Path(path) for path in paths]
        if not files:
            raise InputError("give at least one HMDB file")
        return self._load(files, lambda stage: read_hmdb(files, stage, self._progress), replace)

    def slake(
        self, folder: str | PathLike[str], *, language: str = "en", replace: bool = False
    ) -> LoadReport:
        """Both knowledge graphs, and the training images of one language."""
        from medkg.ingest.slake import check_language, read_slake

        root = Path(folder)
        check_language(self._database, language, replace)
        return self._load([root], lambda stage: read_slake(stage("slake"), root, language), replace)

    def pvqa(self, folder: str | PathLike[str], *, replace: bool = False) -> LoadReport:
        from medkg.ingest.pvqa import read_pvqa

        root = Path(folder)
        return self._load([root], lambda stage: read_pvqa(stage("pvqa"), root), replace)

    def triples(
        self,
        path: str | PathLike[str],
        *,
        entities: str | PathLike[str] | None = None,
        source: str | None = None,
        header: bool | None = None,
        replace: bool = False,
    ) -> LoadReport:
        """TSV, CSV or Parquet. The source is named after the file unless `source` is given."""
        from medkg.ingest.triples import read_triple_files

        file, table = Path(path), None if entities is None else Path(entities)
        name = Path(file.name.removesuffix(".gz")).stem if source is None else source
        if name in _BUILT_IN_SOURCES or not re.fullmatch(r"[^\x00-\x1f]+", name):
            raise InputError(
                f"{name!r} cannot name the source of triples: give another with --source"
            )
        return self._load(
            [file], lambda stage: read_triple_files(stage(name), file, table, header), replace
        )

    def _load(self, paths: list[Path], read: Reader, replace: bool) -> LoadReport:
        from medkg.ingest.loading import load

        return load(self._database, paths, read, replace, self._progress)
