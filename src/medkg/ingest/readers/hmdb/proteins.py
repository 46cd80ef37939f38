"""This module reads a `<protein>` record of hmdb_proteins.xml."""

from medkg.errors import InputError
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.relations import Relation
from medkg.ingest.readers.hmdb.elements import Element, Fields
from medkg.ingest.readers.hmdb.records import RecordReader, metabolite_accession, protein_properties


class ProteinReader(RecordReader):
    """This reader stages each protein with its gene, pathways, GO terms and metabolites."""

    def read(self, element: Element) -> None:
        fields = Fields(element)
        properties = protein_properties(fields, fields.text("accession"))
        if properties is None:
            raise InputError("a protein needs a UniProt id, a name or an accession")
        properties["text"] = fields.text("specific_function") or fields.text("general_function")
        self.begin_record(Kind.PROTEIN, fields, properties)
        self.link_pathways(fields)
        locations = fields.texts("subcellular_locations")
        self.link_names(Relation.HAS_CELLULAR_LOCATION, Kind.CELLULAR_LOCATION, locations)
        if name := fields.text("gene_name"):
            locus = Fields(fields.get("gene_properties")).text("locus")
            gene = self.stage.add_concept(
                Kind.GENE, name, hgnc_id=fields.text("hgnc_id"), locus=locus
            )
            self.link(Relation.HAS_GENE, [gene])
        terms = [
            self.stage.add_concept(
                Kind.GO_TERM, name, go_id=term.text("go_id"), category=term.text("category")
            )
            for term in fields.groups("go_classifications")
            if (name := term.text("description"))
        ]
        self.link(Relation.HAS_GO_TERM, terms)
        for reference in fields.groups("metabolite_associations"):
            accession = metabolite_accession(reference.text("accession"))
            named = {"id": accession, "name": reference.text("name") or accession}
            metabolite = self.stage.add_mention(Kind.METABOLITE, named)
            self.stage.add_facts(self.row, metabolite, Relation.HAS_PROTEIN, [self.entity])
