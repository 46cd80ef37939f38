"""This module reads P-VQA's knowledge graph. Its questions and answers are not loaded."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from medkg.errors import InputError
from medkg.graph_schema.identifiers import entity_id, relation_type
from medkg.graph_schema.kinds import Kind
from medkg.ingest.stage import NO_RECORD, Stage
from medkg.io.json_files import read_json
from medkg.io.text import name_key

T = TypeVar("T")
_Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\P{Cc}\t\r\n]*$")]


class _Named(BaseModel):
    name: _Text = Field(min_length=1)
    description: _Text | None = None


class _Nodes(BaseModel):
    nodes: list[_Named]


class _EdgeTypes(BaseModel):
    edge_type: list[_Named]


class _Triple(BaseModel):
    head_id: int
    relation_id: int
    tail_id: list[int]


class _Triples(BaseModel):
    triples: list[_Triple] = Field(alias="tri-list", min_length=1)


def read_nodes(folder: Path) -> list[_Named]:
    """Read the graph's nodes, in the order by which facts and answers number them."""
    return read_json(folder / "knowledge_graph" / "graph_nodes.json", _Nodes).nodes


def read_pvqa(stage: Stage, folder: Path) -> None:
    """Stage the graph of a P-VQA folder. Heads become diseases, and other nodes values."""
    graph = folder / "knowledge_graph"
    path = graph / "triple_disease2attributes.json"
    nodes = read_nodes(folder)
    edge_types = read_json(graph / "graph_edge_type.json", _EdgeTypes).edge_type
    triples = read_json(path, _Triples).triples
    diseases = {triple.head_id for triple in triples}
    entities = []
    for index, node in enumerate(nodes):
        kind = Kind.DISEASE if index in diseases else Kind.VALUE
        node_id = entity_id(kind, name_key(node.name))
        text = node.description or node.name
        stage.add_record(kind, {"id": node_id, "name": node.name, "text": text})
        entities.append(stage.ids[node_id])
    for number, triple in enumerate(triples):
        place = f"{path}, at ['tri-list'][{number}]"
        head = numbered(entities, triple.head_id, f"{place}: node")
        relation = numbered(edge_types, triple.relation_id, f"{place}: edge type").name
        tails = [numbered(entities, tail, f"{place}: node") for tail in triple.tail_id]
        stage.add_facts(NO_RECORD, head, relation_type(relation), tails)


def numbered(items: list[T], index: int, place: str) -> T:
    """Return `items[index]`, or raise an `InputError` that starts with `place`."""
    if not 0 <= index < len(items):
        raise InputError(f"{place} {index} does not exist; there are {len(items)}, counted from 0")
    return items[index]
