"""`kg.ingest`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from medkg.api.groups import Group
from medkg.errors import InputError
from medkg.graph_schema.relations import BUILT_IN_SOURCES
from medkg.results import LoadReport

if TYPE_CHECKING:
    from medkg.ingest.loading import Reader


class Ingest(Group):
    """With `replace`, a source ends up holding exactly what the files hold."""

    def hmdb(self, *paths: str | PathLike[str], replace: bool = False) -> LoadReport:
        """Metabolite or protein exports: .xml, .gz or .zip files, or folders of them."""
        from medkg.ingest.readers.hmdb import read_hmdb

        files = [Path(path) for path in paths]
        if not files:
            raise InputError("give at least one HMDB file")
        return self._load(files, lambda stage: read_hmdb(files, stage, self._progress), replace)

    def slake(
        self, folder: str | PathLike[str], *, language: str = "en", replace: bool = False
    ) -> LoadReport:
        """Both knowledge graphs, and the training images of one language."""
        from medkg.ingest.readers.slake import check_language, read_slake

        root = Path(folder)
        check_language(self._database, language, replace)
        return self._load([root], lambda stage: read_slake(stage("slake"), root, language), replace)

    def pvqa(self, folder: str | PathLike[str], *, replace: bool = False) -> LoadReport:
        from medkg.ingest.readers.pvqa import read_pvqa

        root = Path(folder)
        return self._load([root], lambda stage: read_pvqa(stage("pvqa"), root), replace)

    def triples(
        self,
        path: str | PathLike[str],
        *,
        entities: str | PathLike[str] | None = None,
        source: str | None = None,
        header: bool | None = None,
        columns: str | Sequence[str] = (),
        prefix: str | None = None,
        shared_ids: bool = False,
        replace: bool = False,
    ) -> LoadReport:
        """Load a table of triples: TSV, CSV, Parquet or a workbook.

        The source is named after the file unless `source` is given. `columns` are the head,
        relation and tail, by name or by number. If another source uses the same ids for other
        things, the load is refused: `prefix` sets this file's ids apart, and `shared_ids` says
        that they do mean the same entities.
        """
        from medkg.ingest.loading import load
        from medkg.ingest.planning.dataset_conflicts import admit_triples
        from medkg.ingest.readers.triples import TripleOptions, read_triple_files

        file, table = Path(path), None if entities is None else Path(entities)
        name = Path(file.name.removesuffix(".gz")).stem if source is None else source
        if name in BUILT_IN_SOURCES or not re.fullmatch(r"[^\x00-\x1f]+", name):
            raise InputError(
                f"{name!r} cannot name the source of triples: give another with --source"
            )
        if prefix is not None and not re.fullmatch(r"[\w.:/-]{1,100}", prefix):
            raise InputError(f"{prefix!r} cannot be a prefix: use letters, digits and '_.:/-'")
        given = columns.split(",") if isinstance(columns, str) else map(str, columns)
        options = TripleOptions(table, header, tuple(map(str.strip, given)), prefix or "")
        return load(
            self._database,
            [file, table] if table else [file],
            lambda stage: read_triple_files(stage(name), file, options),
            replace,
            self._progress,
            partial(admit_triples, file, source is not None, replace, shared_ids),
        )

    def _load(self, paths: list[Path], read: Reader, replace: bool) -> LoadReport:
        from medkg.ingest.loading import load

        return load(self._database, paths, read, replace, self._progress)
