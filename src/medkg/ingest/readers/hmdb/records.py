"""What reading a metabolite and reading a protein have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime

from lxml import etree

from medkg.errors import InputError
from medkg.graph_schema.identifiers import entity_id, padded_accession
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.relations import Relation
from medkg.ingest.readers.hmdb.elements import Element, Fields, local_name
from medkg.ingest.stage import Properties, Stage
from medkg.io.text import name_key

# "Cardiolipin Biosynthesis CL(16:0/18:1(9Z)/...)"; furan chains are written like "9D3".
_PER_LIPID = re.compile(r"([^(]+) [A-Za-z][\w-]* ?\((?:\w-?)?\d+(?::|[DM])\d.*\)")


class RecordReader(ABC):
    """Stages the records of one file. Names repeat, so each is looked at once."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.row = self.entity = 0
        self._concepts: dict[Kind, dict[str, int]] = {kind: {} for kind in Kind}
        self._pathways: dict[str, tuple[int, int | None] | None] = {}

    @abstractmethod
    def read(self, element: Element) -> None: ...

    def begin(self, kind: Kind, fields: Fields, properties: Properties) -> None:
        properties |= {
            "synonyms": list(dict.fromkeys(fields.texts("synonyms"))),
            "references": fields.below("general_references", "reference_text"),
            "pubmed_ids": fields.below("general_references", "pubmed_id"),
        }
        self.row = self.stage.record(kind, properties, _date(fields.text("update_date")))
        self.entity = self.stage.ids[properties["id"]]

    def link(self, relation: str, tails: list[int], details: Properties | None = None) -> None:
        self.stage.add_facts(self.row, self.entity, relation, tails, details)

    def link_names(self, relation: str, kind: Kind, names: Iterable[str]) -> None:
        self.link(relation, [self.concept(kind, name) for name in names if name])

    def concept(self, kind: Kind, name: str) -> int:
        known = self._concepts[kind]
        if name not in known:
            known[name] = self.stage.concept(kind, name)
        return known[name]

    def link_pathways(self, fields: Fields) -> None:
        """The hot loop of real exports: Water alone has 46,599 pathways."""
        pathways, known = [], self._pathways
        families: list[tuple[int, int]] = []
        for element in fields.get("pathways", ()):
            # Its texts, joined in C, which is quicker than visiting its children from Python.
            key = etree.tostring(element, method="text", encoding=str)
            if key not in known:
                known[key] = self._pathway(element)
            if found := known[key]:
                pathways.append(found[0])
                if found[1] is not None:
                    families.append((found[0], found[1]))
        self.link(Relation.HAS_PATHWAY, pathways)
        self.stage.add_pairs(self.row, Relation.IN_FAMILY, families)

    def _pathway(self, element: Element) -> tuple[int, int | None] | None:
        texts = {local_name(child.tag): text.strip() for child in element if (text := child.text)}
        name, accession = texts.get("name", ""), padded_accession(texts.get("smpdb_id", ""))
        if not (name or accession):
            return None
        properties = {
            "id": entity_id(Kind.PATHWAY, accession or name_key(name)),
            "name": name or accession,
            "smpdb_id": accession,
            "kegg_map_id": texts.get("kegg_map_id"),
        }
        copy = _PER_LIPID.fullmatch(name)
        family = self.concept(Kind.PATHWAY_FAMILY, copy[1]) if copy else None
        return self.stage.mention(Kind.PATHWAY, properties), family


def metabolite_accession(text: str) -> str:
    accession = padded_accession(text)
    if not accession or not accession.startswith("HMDB"):
        raise InputError(f"a metabolite needs an accession such as HMDB0000122, not {text!r}")
    return accession


def protein_properties(fields: Fields, accession: str) -> Properties | None:
    """None if nothing identifies the protein."""
    uniprot, gene = fields.text("uniprot_id").upper(), fields.text("gene_name")
    name = fields.text("name") or gene or uniprot or accession
    if not name:
        return None
    return {
        "id": entity_id(Kind.PROTEIN, uniprot or name_key(name)),
        "name": name,
        "uniprot_id": uniprot,
        "gene_name": gene,
        "protein_accession": accession,
        "protein_type": fields.text("protein_type"),
    }


def _date(text: str) -> str | None:
    """In UTC and ISO form, so that dates compare as text."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"\s*UTC$| (?=[+-]\d)", "", text))
    except ValueError as error:
        raise InputError(f"update_date {text!r} is not a date such as 2021-09-14") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()
