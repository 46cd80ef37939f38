"""This module checks a triples file against the graph, so that two datasets are never mixed up."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import orjson
import pandas as pd

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.database.sources import mark_moved, path_text, source_files
from medkg.errors import InputError
from medkg.graph_schema.identifiers import implied_name, is_hmdb_accession
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.relations import BUILT_IN_SOURCES
from medkg.ingest.planning.node_properties import is_unnamed, properties_set_by
from medkg.ingest.planning.stored_graph import StoredEntity, StoredGraph
from medkg.ingest.stage import Properties, Stage
from medkg.io.text import name_key

_SAMPLE_FACTS = """
MATCH (h:Entity)-[r]->(t:Entity) WHERE $source IN r.sources RETURN h.id, type(r), t.id LIMIT 1000
"""
_PAGE_SIZE = 10_000
_REMEDY = (
    "If they are different things, keep this file's ids apart with --prefix NAME; if they are "
    "the same, pass --shared-ids"
)


def check_dataset_conflicts(
    path: Path, has_source_name: bool, replace: bool, shared_ids: bool, lease: Lease, stage: Stage
) -> None:
    """Choose the stage's source unless the user has named it, and refuse ids that clash."""
    database, has_moved = lease.database, False
    files = source_files(database)
    if not has_source_name:
        stage.source, has_moved = _choose_source(database, stage, path, files, replace)
    if not shared_ids and files.keys() - {stage.source}:
        graph = StoredGraph(database)
        _check_descriptions(graph, stage, path)
        _check_row_numbers(graph, stage, path, files)
    if has_moved:
        mark_moved(lease, stage.source, path)


def _choose_source(
    database: Database, stage: Stage, path: Path, files: dict[str, list[str]], replace: bool
) -> tuple[str, bool]:
    """Return the source's name, and whether its file has moved here since it was last loaded.

    The name is the file's, with as much of its path as sets it apart from other files' sources.
    """
    stem, full_path = stage.source, path_text(path)
    folder = Path(full_path).parent.name
    names = [stem, f"{folder}/{stem}", f"{folder}/{Path(full_path).name}", full_path]
    if name := next((name for name in names if full_path in files.get(name, ())), None):
        if replace and (others := [file for file in files[name] if file != full_path]):
            raise InputError(
                f"{path}: the source {name!r} also holds the facts of {others[0]}, which --replace "
                f"would delete: pass --source {name!r} if that is meant"
            )
        return name, False
    if stem in files and _holds_most_facts(database, stage, stem):
        existing = [file for file in files[stem] if Path(file).exists()]
        if not existing:
            return stem, True
        if replace:
            raise InputError(
                f"{path}: it is much like {existing[0]}, the file of the source {stem!r}: pass "
                f"--source {stem!r} to replace that, or another --source to keep both"
            )
    name = next((name for name in names if name not in files), full_path)
    if name != stem:
        stage.notes.append(
            f"The source {stem!r} is another file's, so this one is {name!r}. To update or add to "
            f"that source instead, pass --source {stem!r}."
        )
    return name, False


def _holds_most_facts(database: Database, stage: Stage, source: str) -> bool:
    """Tell whether the stage has at least half of a sample of the source's facts."""
    rows = database.read(_SAMPLE_FACTS, source=source)
    numbers = [(stage.ids.get(h), stage.relations.get(r), stage.ids.get(t)) for h, r, t in rows]
    known = [fact for fact in numbers if None not in fact]
    sample = pd.DataFrame(known, columns=["head", "relation", "tail"], dtype="int32")
    shared = sample.merge(stage.facts()[list(sample.columns)]).drop_duplicates()
    return 2 * len(shared) >= len(rows)


def _check_descriptions(graph: StoredGraph, stage: Stage, path: Path) -> None:
    """Refuse the load if a record gives an existing id another kind or another name."""
    records = (
        orjson.loads(payload)
        for row, payload in zip(stage.rows, stage.payloads(), strict=True)
        if row.is_record
    )
    clashes: list[str] = []
    while page := list(islice(records, _PAGE_SIZE)):
        stored = graph.entities([record["id"] for record in page])
        for record in page:
            if entity := stored.get(record["id"]):
                clashes += islice(_disagreements(record, entity, stage.source), 1)
    if clashes:
        more = f", and {len(clashes) - 1:,} more ids disagree" * (len(clashes) > 1)
        raise InputError(f"{path}: {clashes[0]}{more}. {_REMEDY}")


def _disagreements(record: Properties, entity: StoredEntity, source: str) -> Iterator[str]:
    node, key = entity.properties, record["id"]
    others = [other for other in node.get("sources", ()) if other != source]
    correctable = properties_set_by(node, source)
    where = f"the source {others[0]!r}" if others else "the graph"
    kind = record.get("kind", Kind.CONCEPT)
    if (
        "kind" not in correctable
        and Kind.CONCEPT not in (kind, entity.kind)
        and kind != entity.kind
    ):
        yield f"the id {key!r} is a {kind} here, and a {entity.kind} in {where}"
    # These ids mean one thing everywhere, whatever a table calls it.
    is_universal = is_hmdb_accession(key) or set(others).intersection(BUILT_IN_SOURCES)
    if "name" in correctable or is_universal or is_unnamed(record) or not _has_name(node):
        return
    names = {name_key(name) for name in (record["name"], *record.get("synonyms", ()))}
    if names.isdisjoint(name_key(str(name)) for name in (node["name"], *node.get("aliases", ()))):
        yield f"the id {key!r} is {record['name']!r} here, and {node['name']!r} in {where}"


def _has_name(node: Properties) -> bool:
    return not is_unnamed(node) and node["name"] != implied_name(node["id"])


def _check_row_numbers(
    graph: StoredGraph, stage: Stage, path: Path, files: dict[str, list[str]]
) -> None:
    """Refuse the ids 1, 2, 3 and so on, if a dataset in another folder has them too.

    Such ids mean nothing outside their dataset, unless both sides' names say that they agree.
    """
    numbers = [key for key in stage.ids if key.isdecimal() and len(key) < 10]
    if len(numbers) < 2 or min(map(int, numbers)) > 1:
        return
    described = {stage.ids.texts[row.entity] for row in stage.rows if row.is_record}
    folder = Path(path_text(path)).parent
    elsewhere = {
        source
        for source, paths in files.items()
        if paths and folder not in (Path(file).parent for file in paths)
    }
    for key, entity in graph.entities(sorted(numbers, key=int)[:_PAGE_SIZE]).items():
        sources = entity.properties.get("sources", ())
        is_confirmed = key in described and _has_name(entity.properties)
        if sources and stage.source not in sources and elsewhere >= {*sources} and not is_confirmed:
            raise InputError(
                f"{path}: its entities are numbered, as are those of the source {sources[0]!r}, "
                f"and nothing shows that the id {key!r} means the same in both. {_REMEDY}"
            )
