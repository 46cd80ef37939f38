"""This module holds what the metabolite reader and the protein reader have in common."""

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

# This matches one lipid's copy of a pathway, as in "Cardiolipin Biosynthesis CL(16:0/18:1(9Z))".
# Furan chains are written like "9D3".
_PER_LIPID = re.compile(r"([^(]+) [A-Za-z][\w-]* ?\((?:\w-?)?\d+(?::|[DM])\d.*\)")


class RecordReader(ABC):
    """A record reader stages the records of one file, and caches the names that repeat.

    `row` and `entity` are the stage's numbers for the record that is being read.
    """

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.row = self.entity = 0
        self._concepts: dict[Kind, dict[str, int]] = {kind: {} for kind in Kind}
        self._pathways: dict[str, tuple[int, int | None] | None] = {}

    @abstractmethod
    def read(self, element: Element) -> None:
        """Stage one record and its facts."""

    def begin_record(self, kind: Kind, fields: Fields, properties: Properties) -> None:
        """Stage a record, and make it the head of the facts that are linked next."""
        properties |= {
            "synonyms": list(dict.fromkeys(fields.texts("synonyms"))),
            "references": fields.descendant_texts("general_references", "reference_text"),
            "pubmed_ids": fields.descendant_texts("general_references", "pubmed_id"),
        }
        self.row = self.stage.add_record(kind, properties, _date(fields.text("update_date")))
        self.entity = self.stage.ids[properties["id"]]

    def link(self, relation: str, tails: list[int], details: Properties | None = None) -> None:
        """Add a fact from the current record's entity to each tail."""
        self.stage.add_facts(self.row, self.entity, relation, tails, details)

    def link_names(self, relation: str, kind: Kind, names: Iterable[str]) -> None:
        """Add a fact from the current record's entity to the concept of each name."""
        self.link(relation, [self.concept(kind, name) for name in names if name])

    def concept(self, kind: Kind, name: str) -> int:
        """Return the number of the entity with this name, and stage it the first time."""
        known = self._concepts[kind]
        if name not in known:
            known[name] = self.stage.add_concept(kind, name)
        return known[name]

    def link_pathways(self, fields: Fields) -> None:
        """Link the record to its pathways, and each per-lipid pathway to its family.

        This is the hot loop for real exports: water alone has 46,599 pathways.
        """
        pathways, known = [], self._pathways
        families: list[tuple[int, int]] = []
        for element in fields.get("pathways", ()):
            # lxml joins the texts in C, which is quicker than visiting the children from Python.
            key = etree.tostring(element, method="text", encoding=str)
            if key not in known:
                known[key] = self._pathway(element)
            if numbers := known[key]:
                pathways.append(numbers[0])
                if numbers[1] is not None:
                    families.append((numbers[0], numbers[1]))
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
        per_lipid = _PER_LIPID.fullmatch(name)
        family = self.concept(Kind.PATHWAY_FAMILY, per_lipid[1]) if per_lipid else None
        return self.stage.add_mention(Kind.PATHWAY, properties), family


def metabolite_accession(text: str) -> str:
    """Return the seven-digit form of an HMDB accession, and refuse any other text."""
    accession = padded_accession(text)
    if not accession or not accession.startswith("HMDB"):
        raise InputError(f"a metabolite needs an accession such as HMDB0000122, not {text!r}")
    return accession


def protein_properties(fields: Fields, accession: str) -> Properties | None:
    """Return a protein's node properties, or None if nothing identifies it."""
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
    """Return the date in UTC and in ISO format, so that dates compare as text."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"\s*UTC$| (?=[+-]\d)", "", text))
    except ValueError as error:
        raise InputError(f"update_date {text!r} is not a date such as 2021-09-14") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()
