"""Defines `connect`, and the `KnowledgeGraph` that it returns."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from medkg.api.cohort import Cohort
from medkg.api.errors import ReportsStorageErrors
from medkg.api.groups import Export, Server, Spaces
from medkg.api.ingest import Ingest
from medkg.api.vqa import Vqa
from medkg.database.connection import Database
from medkg.database.description import Description, count_kinds, describe, list_sources
from medkg.database.entities import Entity
from medkg.database.links import all_links
from medkg.database.read_only import run_read_only
from medkg.embeddings.recipe import Recipe, RunOptions, choose_recipe
from medkg.errors import InputError
from medkg.graph_schema.identifiers import parse_kind
from medkg.io.files import secure_home
from medkg.naming.resolver import find_entity
from medkg.naming.search import search_names
from medkg.progress import Progress, silent
from medkg.results import EmbedReport, Evaluation, RefreshReport
from medkg.settings import Settings
from medkg.spaces.query import search
from medkg.spaces.selection import Names, find_relation, resolve_selection
from medkg.spaces.store.registry import Space, find_space
from medkg.vqa.model_file import upgrade_models

if TYPE_CHECKING:
    from medkg.spaces.store.runs import Run

MAX_TOP = 10_000


def connect(
    home: str | PathLike[str] | None = None,
    *,
    uri: str | None = None,
    username: str | None = None,
    password: str | None = None,
    database: str | None = None,
    progress: Progress = silent,
) -> KnowledgeGraph:
    """Open a graph. What is not given comes from `MEDKG_HOME` and the `NEO4J_*` variables.

    Args:
        home: The folder that holds the local graph, runs and models.
        uri: The address of a Neo4j server of your own. With none, or an empty one, the home's local
            server is started when a call first needs it.
        username: The user name on that server.
        password: The password on that server.
        database: The name of the database on that server.
        progress: A function that long calls report to, as `progress(step, done, total)`.

    Returns:
        The graph, which can be used in a `with` block.
    """
    given: dict[str, Any] = {
        "medkg_home": home,
        "neo4j_uri": uri,
        "neo4j_username": username,
        "neo4j_password": password,
        "neo4j_database": database,
    }
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    return KnowledgeGraph(settings, progress)


class KnowledgeGraph(ReportsStorageErrors):
    """A connection to one graph and its home, which threads can share.

    Attributes:
        home: The folder that holds the local graph, runs and models.
        ingest: The methods that load data.
        spaces: The methods that manage embedding spaces.
        vqa: The methods that answer questions.
        cohort: The methods that analyse tables of metabolite levels.
        export: The methods that write facts and vectors to files.
        db: The methods that manage the local server and backups.
    """

    def __init__(self, settings: Settings, progress: Progress = silent) -> None:
        self.home = settings.medkg_home
        secure_home(self.home)
        self._database, self._progress = Database(settings, progress), progress
        self._runs: dict[str, Run] = {}
        self._loading, self._drawing = threading.Lock(), threading.Lock()
        self.db = Server(self._database, progress)
        self.ingest = Ingest(self._database, progress)
        self.spaces = Spaces(self._database, progress)
        self.vqa = Vqa(self._database, progress)
        self.cohort = Cohort(self._database, progress)
        self.export = Export(self._database, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The local server keeps running."""
        self._database.close()
        self._runs.clear()

    def find(self, entity: str) -> Entity:
        """Find exactly one entity. An unknown or ambiguous name is an error.

        Args:
            entity: An id, old accession, name or synonym.

        Returns:
            The entity's `id`, `name` and `kind`.
        """
        return find_entity(self._database, entity)

    def search(self, text: str, *, kind: str | None = None, top: int = 20) -> pd.DataFrame:
        """Search for entities by the words of their names and synonyms.

        Args:
            text: The words to look for. Prefixes and typing errors are tolerated.
            kind: Keep only entities of this kind, such as `Disease`.
            top: The largest number of rows to return.

        Returns:
            Rows of `id`, `name` and `kind`, the best match first.
        """
        _check_top(top)
        return search_names(self._database, text, parse_kind(kind) if kind else None, top)

    def describe(self, entity: str, *, top: int = 12) -> Description:
        """Gather what the graph says about one entity.

        Args:
            entity: An id, old accession, name or synonym.
            top: The largest number of facts to list for each relation. All are counted.

        Returns:
            Its properties, facts, concentrations and image.
        """
        _check_top(top)
        return describe(self._database, self.find(entity), top)

    def counts(self) -> dict[str, int]:
        """Count the entities.

        Returns:
            The number of entities of each kind that the graph has.
        """
        return count_kinds(self._database)

    def relations(self) -> list[str]:
        """List the relations.

        Returns:
            The relationship types of the graph's facts, in alphabetical order.
        """
        return [relation for relation, outgoing in all_links(self._database) if outgoing]

    def sources(self) -> pd.DataFrame:
        """List the datasets that have been loaded.

        Returns:
            Rows of each source's `name`, and whether its loads are `complete`.
        """
        return list_sources(self._database)

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        time_limit: float | None = None,
        row_limit: int | None = None,
    ) -> pd.DataFrame:
        """Run a read-only Cypher query.

        Args:
            query: The query's text.
            parameters: The values of its `$name` parameters.
            time_limit: The number of seconds after which the query fails.
            row_limit: The largest number of rows to return.

        Returns:
            The query's rows. `attrs["truncated"]` tells whether `row_limit` cut them short.
        """
        rows = run_read_only(self._database, query, parameters or {}, time_limit, row_limit)
        columns = rows.columns
        frame = pd.DataFrame(rows.values, columns=columns, dtype=object)
        # Inferring a column that has gaps would turn its integers into floats.
        whole = [name for name in columns if frame[name].map(type).nunique() == 1]
        frame[whole] = frame[whole].infer_objects()
        frame.attrs = {"truncated": rows.truncated, "facts": list(map(astuple, rows.facts))}
        return frame

    def embed(
        self,
        space: str | None = None,
        *,
        model: str | None = None,
        recipe: str | Recipe = "default",
        around: Names = (),
        hops: int | None = None,
        source: Names = (),
        relation: Names = (),
        status: Names = (),
        biospecimen: Names = (),
        without: Names = (),
        seed: int = 42,
        time_limit: float | None = None,
        device: str = "auto",
    ) -> EmbedReport:
        """Train on the graph, or on a part of it, and publish the vectors as a space.

        Each filter takes one name or a list of them.

        Args:
            space: The name to publish under. By default it is `default` for the whole graph, and a
                part gets a name of its own.
            model: A scoring model, such as `rotate` or `mri-transe`, in place of the recipe's.
            recipe: A `Recipe`, or the name of a preset: `default` or `paper`.
            around: Keep only the neighbourhood of these entities.
            hops: The radius of that neighbourhood, which is 2 by default.
            source: Keep only the facts of these sources.
            relation: Keep only the facts of these relations.
            status: Keep only compounds that are `quantified`, `detected`, `expected` or
                `predicted`.
            biospecimen: Keep only compounds that are found in these, such as `blood`.
            without: Leave out these entities, with all of their facts.
            seed: The random seed. The same seed and data give the same result.
            time_limit: The longest time to train for, in seconds. Encoding is not counted.
            device: One of `auto`, `cpu`, `cuda` and `cuda:N`.

        Returns:
            The size of the published space, and its metrics on held-out facts.
        """
        chosen, options = choose_recipe(recipe, model), RunOptions(seed, time_limit, device)
        from medkg.spaces.embed import embed

        selection = resolve_selection(
            self._database,
            around=around,
            hops=hops,
            source=source,
            relation=relation,
            status=status,
            biospecimen=biospecimen,
            without=without,
        )
        upgrade_models(self._database)
        return embed(self._database, space, selection, chosen, options, self._progress)

    def refresh(
        self,
        space: str | None = None,
        *,
        full: bool = False,
        force: bool = False,
        seed: int | None = None,
        time_limit: float | None = None,
        device: str = "auto",
    ) -> RefreshReport:
        """Re-embed what has changed in the graph. A run that is worse is not published.

        Args:
            space: The space to refresh. By default, every space is refreshed.
            full: Whether to retrain in full, however little has changed.
            force: Whether to publish a run even if it is worse.
            seed: The random seed. By default it is the served run's.
            time_limit: The longest time to train for, in seconds. By default it is the served
                run's.
            device: One of `auto`, `cpu`, `cuda` and `cuda:N`.

        Returns:
            The outcome for each space, and the worst of those.
        """
        from medkg.spaces.refresh.job import refresh
        from medkg.spaces.refresh.options import RefreshOptions

        options = RefreshOptions(full, force, seed, time_limit, device)
        upgrade_models(self._database)
        return refresh(self._database, space, options, self._progress)

    def refresh_on(
        self, schedule: str, space: str | None = None, **options: Any
    ) -> Iterator[RefreshReport]:
        """Refresh at the times of a cron expression, for as long as the result is iterated.

        Args:
            schedule: Five cron fields or a name such as `@daily`, in local time.
            space: The space to refresh. By default, every space is refreshed.
            **options: The keyword arguments of `refresh`.

        Returns:
            An endless iterator of each refresh's report.
        """
        from medkg.jobs.schedule import refresh_on
        from medkg.spaces.refresh.options import RefreshOptions

        return refresh_on(
            self._database, schedule, space, RefreshOptions(**options), self._progress
        )

    def evaluate(
        self,
        folder: str | PathLike[str],
        *,
        model: str | None = None,
        recipe: str | Recipe = "default",
        seed: int = 42,
        time_limit: float | None = None,
        device: str = "auto",
    ) -> Evaluation:
        """Train and score a model on split files. No database is started or used.

        Args:
            folder: The folder of the `train`, `valid` and `test` files.
            model: A scoring model, such as `rotate` or `mri-transe`, in place of the recipe's.
            recipe: A `Recipe`, or the name of a preset: `default` or `paper`.
            seed: The random seed. The same seed and data give the same result.
            time_limit: The longest time to train for, in seconds. Encoding is not counted.
            device: One of `auto`, `cpu`, `cuda` and `cuda:N`.

        Returns:
            The filtered metrics of the test split, overall, by side and by relation.
        """
        chosen, options = choose_recipe(recipe, model), RunOptions(seed, time_limit, device)
        from medkg.embeddings.data.dataset import read_dataset
        from medkg.embeddings.evaluation.link_prediction import evaluate

        return evaluate(read_dataset(Path(folder)), chosen, options, self.home, self._progress)

    def similar(
        self,
        entity: str | None = None,
        *,
        smiles: str | None = None,
        text: str | None = None,
        kind: str | None = None,
        status: Names = (),
        biospecimen: Names = (),
        top: int = 10,
        space: str = "default",
    ) -> pd.DataFrame:
        """Find the entities whose vectors are nearest.

        Args:
            entity: An id, old accession, name or synonym.
            smiles: The structure of a compound that is not in the graph, in place of `entity`.
            text: The description of something that is not in the graph, in place of `entity`.
            kind: Keep only entities of this kind, such as `Disease`.
            status: Keep only compounds that are `quantified`, `detected`, `expected` or
                `predicted`.
            biospecimen: Keep only compounds that are found in these, such as `blood`.
            top: The number of rows to return.
            space: The name of the embedding space.

        Returns:
            Rows of `id`, `name`, `kind` and `score`, which is (1 + cosine) / 2, the nearest first.
                `attrs["entity"]` is the entity that the name was resolved to.
        """
        database, contents = self._database, _contents(entity, smiles, text, top)
        label = parse_kind(kind) if kind else None
        found = None if entity is None else self.find(entity)
        published = find_space(database, space)
        compounds = resolve_selection(database, status=status, biospecimen=biospecimen)
        subject = found or self._run(published).embed_content(contents).tolist()
        result = search.nearest(
            database, published, subject, top=top, kind=label, compounds=compounds
        )
        result.attrs["entity"] = found
        return result

    def predict(
        self,
        entity: str | None = None,
        relation: str | None = None,
        *,
        smiles: str | None = None,
        text: str | None = None,
        side: str | None = None,
        top: int = 10,
        space: str = "default",
    ) -> pd.DataFrame:
        """Rank the links of one relation that the graph lacks.

        Args:
            entity: An id, old accession, name or synonym.
            relation: The relation to predict, such as `has_disease`.
            smiles: The structure of a compound that is not in the graph, in place of `entity`.
            text: The description of something that is not in the graph, in place of `entity`.
            side: Whether to predict the `head` or the `tail`. By default, the entity's kind
                decides.
            top: The number of rows to return.
            space: The name of the embedding space.

        Returns:
            Rows of `id`, `name`, `kind`, the model's `score` and supporting `paths`, the best
                first.
        """
        database, contents = self._database, _contents(entity, smiles, text, top)
        if not relation:
            raise InputError("give the relation to predict")
        found = None if entity is None else self.find(entity)
        published, relation = find_space(database, space), find_relation(database, relation)
        from medkg.prediction.ranking import predict

        run = self._run(published)
        result = predict(database, run, found or run.embed_content(contents), relation, side, top)
        result.attrs["entity"] = found
        return result

    def map(
        self, space: str = "default", *, smiles: str | None = None, text: str | None = None
    ) -> pd.DataFrame:
        """Project up to 20,000 entities of a space to two dimensions.

        Args:
            space: The name of the embedding space.
            smiles: The structure of a new compound to place on the map.
            text: The description of something new to place on the map.

        Returns:
            Rows of `id`, `name`, `kind`, chemical `class`, `x` and `y`. `attrs["new"]` holds the
                position of the new compound, if one was given.
        """
        from medkg.spaces.query.maps import map_of

        published = find_space(self._database, space)
        with self._drawing:
            drawn = map_of(self._database, published, self._progress)
        if smiles is not None or text is not None:
            vector = self._run(published).embed_content(_contents(None, smiles, text, 1))
            drawn.points.attrs["new"] = tuple(drawn.place(vector[None].numpy())[0].tolist())
        return drawn.points

    def py2neo(self) -> Any:
        """Open this graph with py2neo, which needs medkg's `py2neo` extra.

        Returns:
            A py2neo `Repository`, for the classes in `medkg.graph_schema.ogm`.
        """
        try:
            from py2neo.ogm import Repository
        except ImportError as error:
            raise InputError("py2neo is not installed: install medkg's py2neo extra") from error
        uri, auth, name = self._database.address()
        return Repository(uri, auth=auth, name=name)

    def _run(self, space: Space) -> Run:
        from medkg.spaces.store.runs import Run

        with self._loading:
            if space.name not in self._runs or self._runs[space.name].space.run != space.run:
                self._runs[space.name] = Run(self.home, space)
            return self._runs[space.name]


def _contents(entity: str | None, smiles: str | None, text: str | None, top: int) -> dict[str, str]:
    contents = {
        name: value for name, value in (("smiles", smiles), ("text", text)) if value is not None
    }
    if (entity is None) != bool(contents):
        raise InputError("give either an entity, or a SMILES, a text or both")
    _check_top(top)
    return contents


def _check_top(top: int) -> None:
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"top must be from 1 to {MAX_TOP:,}")
