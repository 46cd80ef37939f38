"""This module reads a `<metabolite>` record, in any of the layouts of HMDB 3 to 5."""

import math
from functools import lru_cache
from itertools import pairwise

from medkg.graph_schema.identifiers import padded_accession, relation_type
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.properties import (
    CROSS_REFERENCES,
    EXPERIMENTAL,
    PREDICTED_NUMBERS,
    PREDICTED_TEXTS,
)
from medkg.graph_schema.relations import Relation
from medkg.ingest.readers.hmdb.concentrations import read_concentrations
from medkg.ingest.readers.hmdb.elements import Element, Fields, local_name, text_of
from medkg.ingest.readers.hmdb.records import RecordReader, metabolite_accession, protein_properties
from medkg.ingest.readers.hmdb.regulation import infer_regulations
from medkg.ingest.stage import Properties, Stage

_TEXT_PROPERTIES = {
    "name": "name",
    "description": "text",
    "smiles": "smiles",
    "chemical_formula": "formula",
    **{tag: tag for tag in ("iupac_name", "inchi", "state", *CROSS_REFERENCES)},
}
_MASSES = {
    "average_molecular_weight": "average_mass",
    "monoisotopic_molecular_weight": "monoisotopic_mass",
}
_RANKS = {
    "kingdom": Relation.HAS_KINGDOM,
    "super_class": Relation.HAS_SUPER_CLASS,
    "class": Relation.HAS_CLASS,
    "sub_class": Relation.HAS_SUB_CLASS,
    "direct_parent": Relation.HAS_DIRECT_PARENT,
}
_LIST_RELATIONS = {
    "cellular_locations": (Relation.HAS_CELLULAR_LOCATION, Kind.CELLULAR_LOCATION),
    "biospecimen_locations": (Relation.HAS_BIOSPECIMEN_LOCATION, Kind.BIOSPECIMEN),
    "tissue_locations": (Relation.HAS_TISSUE_LOCATION, Kind.TISSUE),
    "alternative_parents": (Relation.HAS_ALTERNATIVE_PARENT, Kind.CHEMICAL_CLASS),
    "substituents": (Relation.HAS_SUBSTITUENT, Kind.SUBSTITUENT),
    # Version 3's ontology is these flat lists.
    "origins": (Relation.HAS_DISPOSITION, Kind.ONTOLOGY_TERM),
    "biofunctions": (Relation.HAS_ROLE, Kind.ONTOLOGY_TERM),
    "applications": (Relation.HAS_ROLE, Kind.ONTOLOGY_TERM),
}


class MetaboliteReader(RecordReader):
    """This reader stages each metabolite with its properties, concentrations and facts."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._proteins: dict[str | None, int] = {}
        self._terms: dict[str | None, int] = {}

    def read(self, element: Element) -> None:
        top_level = Fields(element)
        # Lists move between these sections and the top level from version to version.
        fields = Fields(
            top_level.get("taxonomy"),
            top_level.get("ontology"),
            top_level.get("biological_properties"),
        )
        fields.update(top_level)
        properties = self._properties(top_level, fields)
        mass = properties.get("average_mass")
        concentrations = read_concentrations(top_level, mass, self.stage.skipped)
        properties["concentrations"] = concentrations
        self.begin_record(Kind.METABOLITE, top_level, properties)
        for tag, (relation, kind) in _LIST_RELATIONS.items():
            if tag in fields:
                self.link_names(relation, kind, fields.texts(tag))
        self._link_classes(fields)
        for root in top_level.get("ontology", ()):
            if local_name(root.tag) == "root":
                self._link_ontology(root)
        self.link_pathways(fields)
        for disease in top_level.groups("diseases"):
            if name := disease.text("name"):
                tail = self.stage.add_concept(Kind.DISEASE, name, omim_id=disease.text("omim_id"))
                pubmed_ids = disease.descendant_texts("references", "pubmed_id")
                self.link(Relation.HAS_DISEASE, [tail], {"pubmed_ids": pubmed_ids})
        if "protein_associations" in top_level:
            self._link_proteins(top_level["protein_associations"])
        if concentrations:
            for relation, condition, evidence in infer_regulations(
                concentrations, self.stage.skipped
            ):
                self.link(relation, [self.concept(Kind.DISEASE, condition)], evidence)

    def _properties(self, top_level: Fields, fields: Fields) -> Properties:
        accession = metabolite_accession(top_level.text("accession"))
        properties: Properties = {
            name: text_of(top_level[tag])
            for tag, name in _TEXT_PROPERTIES.items()
            if tag in top_level
        }
        written = {top_level.text("accession"), *top_level.texts("secondary_accessions")} - {
            accession
        }
        former = written | {padded_accession(old) or old for old in written}
        properties |= {
            "id": accession,
            "name": properties.get("name") or accession,
            "secondary_accessions": sorted(former - {accession}),
            "inchikey": top_level.text("inchikey").removeprefix("InChIKey="),
            "status": _status(fields.text("status")),
        }
        numbers = {name: top_level.text(tag) for tag, name in _MASSES.items()}
        # Of two predictions of one kind, the later is ChemAxon's, as most of the others are.
        for entry in top_level.groups("predicted_properties"):
            kind = entry.text("kind")
            if kind in PREDICTED_NUMBERS:
                numbers[f"predicted_{kind}"] = entry.text("value")
            elif kind in PREDICTED_TEXTS:
                properties[f"predicted_{kind}"] = entry.text("value")
        for entry in top_level.groups("experimental_properties"):
            if entry.text("kind") in EXPERIMENTAL:
                properties[f"experimental_{entry.text('kind')}"] = entry.text("value")
        return properties | {name: self._number(text) for name, text in numbers.items() if text}

    def _number(self, text: str) -> float | None:
        try:
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        self.stage.skipped["properties that are not numbers"] += 1
        return None

    def _link_classes(self, fields: Fields) -> None:
        lineage = []
        for tag, relation in _RANKS.items():
            if name := fields.text(tag):
                lineage.append(self.concept(Kind.CHEMICAL_CLASS, name))
                self.link(relation, lineage[-1:])
        # The direct parent often repeats a rank above it.
        self.stage.add_pairs(
            self.row, Relation.SUBCLASS_OF, pairwise(reversed(dict.fromkeys(lineage)))
        )
        if name := fields.text("molecular_framework"):
            self.link_names(Relation.HAS_MOLECULAR_FRAMEWORK, Kind.CHEMICAL_CLASS, [name])

    def _link_ontology(self, root: Element) -> None:
        """Link the metabolite to the leaves of an ontology tree, and each term to its parent."""
        terms: dict[Element | None, int] = {}
        parents, hierarchy, title = set(), [], ""
        for label in root.iter("{*}term"):
            node = label.getparent()
            if (written := label.text) not in self._terms:
                if not text_of(label):
                    continue
                fields = Fields(node)
                self._terms[written] = self.stage.add_concept(
                    Kind.ONTOLOGY_TERM,
                    text_of(label),
                    text=fields.text("definition"),
                    synonyms=fields.texts("synonyms"),
                )
            term = terms[node] = self._terms[written]
            if node is root:
                title = text_of(label)
            elif (parent_node := _parent(_parent(node))) in terms:
                parents.add(parent_node)
                if terms[parent_node] != term:
                    hierarchy.append((term, terms[parent_node]))
        self.stage.add_pairs(self.row, Relation.SUBCLASS_OF, hierarchy)
        leaves = [term for node, term in terms.items() if node not in parents and node is not root]
        self.link(_branch_relation(title), leaves)

    def _link_proteins(self, associations: Element) -> None:
        labels, known = associations.iter("{*}uniprot_id"), self._proteins
        proteins = [known[text] for label in labels if (text := label.text) in known]
        if len(proteins) != len(associations):
            proteins = []
            for fields in map(Fields, associations):
                if properties := protein_properties(fields, fields.text("protein_accession")):
                    proteins.append(self.stage.add_mention(Kind.PROTEIN, properties))
                    if properties["uniprot_id"]:
                        known[fields["uniprot_id"].text] = proteins[-1]
        self.link(Relation.HAS_PROTEIN, proteins)


def _parent(element: Element | None) -> Element | None:
    return None if element is None else element.getparent()


@lru_cache(maxsize=64)
def _branch_relation(title: str) -> str:
    return relation_type(f"has {title or 'term'}")


def _status(text: str) -> str:
    """Reduce a status to one word. Version 3 has phrases like "Detected but not Quantified"."""
    text = text.lower()
    if text.endswith("quantified") and "not" not in text:
        return "quantified"
    return text.partition(" ")[0]
