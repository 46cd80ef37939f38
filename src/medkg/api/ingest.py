"""This module implements `kg.ingest`, which loads datasets into the graph."""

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
    """These methods load datasets into the graph, and are reached as `kg.ingest`.

    Each dataset is stored as a named source, and loading it again updates that source. All of the
    input is read and checked before anything is written.
    """

    def hmdb(self, *paths: str | PathLike[str], replace: bool = False) -> LoadReport:
        """Load HMDB's XML exports of metabolites or proteins.

        Args:
            *paths: One or more .xml, .gz or .zip files, or folders that hold them.
            replace: Whether to also remove what the source holds and these files do not.

        Returns:
            A report of what was added, changed, removed and skipped.
        """
        from medkg.ingest.readers.hmdb import read_hmdb

        files = [Path(path) for path in paths]
        if not files:
            raise InputError("give at least one HMDB file")
        return self._load(
            files, lambda stage_for: read_hmdb(files, stage_for, self._progress), replace
        )

    def slake(
        self, folder: str | PathLike[str], *, language: str = "en", replace: bool = False
    ) -> LoadReport:
        """Load SLAKE's English and Chinese knowledge graphs, and one language's training images.

        Args:
            folder: The SLAKE dataset's folder, which holds `KG`, `imgs` and `train.json`.
            language: The language whose training images are loaded, "en" or "zh".
            replace: Whether to also remove what the source holds and these files do not. This is
                required to change the language.

        Returns:
            A report of what was added, changed, removed and skipped.
        """
        from medkg.ingest.readers.slake import check_language, read_slake

        root = Path(folder)
        check_language(self._database, language, replace)
        return self._load(
            [root], lambda stage_for: read_slake(stage_for("slake"), root, language), replace
        )

    def pvqa(self, folder: str | PathLike[str], *, replace: bool = False) -> LoadReport:
        """Load P-VQA's knowledge graph, without its questions and answers.

        Args:
            folder: The P-VQA dataset's folder, which holds `knowledge_graph`.
            replace: Whether to also remove what the source holds and these files do not.

        Returns:
            A report of what was added, changed, removed and skipped.
        """
        from medkg.ingest.readers.pvqa import read_pvqa

        root = Path(folder)
        return self._load([root], lambda stage_for: read_pvqa(stage_for("pvqa"), root), replace)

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
        """Load a table of head, relation and tail triples.

        The load is refused if another source uses the same ids for other things. `prefix` or
        `shared_ids` settles such a conflict.

        Args:
            path: A TSV, CSV or Parquet file, or a workbook. Text files may be gzipped.
            entities: A table that describes the entities, with an `id` column and any of `name`,
                `kind`, `smiles`, `text`, `image` and `aliases`.
            source: The name of the source to load into. By default it is named after the file.
            header: Whether the first row names the columns. By default this is detected.
            columns: The head, relation and tail columns, by name or by number from 1, as a sequence
                or a comma-separated string. By default they are detected.
            prefix: Text to put before each id, to keep it apart from other datasets' ids. HMDB
                accessions are never prefixed.
            shared_ids: Whether an id that is already in the graph means that same entity, even if
                its name or kind differs.
            replace: Whether to also remove what the source holds and these files do not.

        Returns:
            A report of what was added, changed, removed and skipped.
        """
        from medkg.ingest.loading import load
        from medkg.ingest.planning.dataset_conflicts import check_dataset_conflicts
        from medkg.ingest.readers.triples import TripleOptions, read_triple_files

        file, entities_path = Path(path), None if entities is None else Path(entities)
        source_name = Path(file.name.removesuffix(".gz")).stem if source is None else source
        if source_name in BUILT_IN_SOURCES or not re.fullmatch(r"[^\x00-\x1f]+", source_name):
            raise InputError(
                f"{source_name!r} cannot name the source of triples: give another with --source"
            )
        if prefix is not None and not re.fullmatch(r"[\w.:/-]{1,100}", prefix):
            raise InputError(f"{prefix!r} cannot be a prefix: use letters, digits and '_.:/-'")
        column_names = columns.split(",") if isinstance(columns, str) else map(str, columns)
        options = TripleOptions(
            entities_path, header, tuple(map(str.strip, column_names)), prefix or ""
        )
        return load(
            self._database,
            [file, entities_path] if entities_path else [file],
            lambda stage_for: read_triple_files(stage_for(source_name), file, options),
            replace,
            self._progress,
            partial(check_dataset_conflicts, file, source is not None, replace, shared_ids),
        )

    def _load(self, paths: list[Path], read: Reader, replace: bool) -> LoadReport:
        from medkg.ingest.loading import load

        return load(self._database, paths, read, replace, self._progress)
