"""This module maps the schema to py2neo classes, for notebooks. It needs the `py2neo` extra."""

from py2neo.ogm import Label, Model, Property, RelatedFrom, RelatedTo


class Entity(Model):
    """An entity is any node that facts connect. Each kind of entity has a subclass."""

    __primarykey__ = "id"

    id = Property()
    name = Property()
    aliases = Property()
    has_modality = Property()
    sources = Property()
    text = Property()
    is_entity = Label("Entity")

    same_as = RelatedTo("Entity", "THE_SAME_AS")

    def __init__(self, **properties: object) -> None:
        super().__init__(**properties)
        self.is_entity = True  # or medkg would not see a node made here


class Concentration(Model):
    """A concentration is a metabolite's measured level in a biospecimen. It is not an entity."""

    biospecimen = Property()
    value = Property()
    low = Property()
    high = Property()
    unit = Property()
    normal = Property()
    condition = Property()
    age_group = Property()


class Metabolite(Entity):
    """A metabolite is a small molecule, usually identified by its HMDB accession."""

    smiles = Property()
    inchikey = Property()
    formula = Property()
    status = Property()

    diseases = RelatedTo("Disease", "HAS_DISEASE")
    upregulated_in = RelatedTo("Disease", "UPREGULATED_IN")
    downregulated_in = RelatedTo("Disease", "DOWNREGULATED_IN")
    proteins = RelatedTo("Protein", "HAS_PROTEIN")
    pathways = RelatedTo("Pathway", "HAS_PATHWAY")
    tissues = RelatedTo("Tissue", "HAS_TISSUE_LOCATION")
    biospecimens = RelatedTo("Biospecimen", "HAS_BIOSPECIMEN_LOCATION")
    cellular_locations = RelatedTo("CellularLocation", "HAS_CELLULAR_LOCATION")
    classes = RelatedTo("ChemicalClass", "HAS_CLASS")
    substituents = RelatedTo("Substituent", "HAS_SUBSTITUENT")
    roles = RelatedTo("OntologyTerm", "HAS_ROLE")
    concentrations = RelatedTo("Concentration", "HAS_CONCENTRATION")


class Disease(Entity):
    """A disease is a condition that is linked to metabolites, organs or symptoms."""

    omim_id = Property()

    metabolites = RelatedFrom("Metabolite", "HAS_DISEASE")
    organs = RelatedTo("Organ", "HAS_LOCATION")
    symptoms = RelatedTo("Value", "HAS_SYMPTOM")


class Protein(Entity):
    """A protein is an enzyme, a transporter or another protein that is linked to metabolites."""

    uniprot_id = Property()
    gene_name = Property()

    metabolites = RelatedFrom("Metabolite", "HAS_PROTEIN")
    genes = RelatedTo("Gene", "HAS_GENE")
    pathways = RelatedTo("Pathway", "HAS_PATHWAY")
    go_terms = RelatedTo("GoTerm", "HAS_GO_TERM")


class Gene(Entity):
    """A gene encodes one or more of the graph's proteins."""

    proteins = RelatedFrom("Protein", "HAS_GENE")


class Pathway(Entity):
    """A pathway is a biological pathway, identified by its SMPDB accession if it has one."""

    smpdb_id = Property()

    metabolites = RelatedFrom("Metabolite", "HAS_PATHWAY")
    families = RelatedTo("PathwayFamily", "IN_FAMILY")


class PathwayFamily(Entity):
    """A pathway family groups the copies of a pathway that SMPDB makes for each lipid."""

    pathways = RelatedFrom("Pathway", "IN_FAMILY")


class Organ(Entity):
    """An organ is an organ or an organ system, as in SLAKE's knowledge graph."""

    belongs_to = RelatedTo("Organ", "BELONGS_TO")
    diseases = RelatedFrom("Disease", "HAS_LOCATION")


class Tissue(Entity):
    """A tissue is a place in the body where metabolites are found."""

    metabolites = RelatedFrom("Metabolite", "HAS_TISSUE_LOCATION")


class Biospecimen(Entity):
    """A biospecimen is a type of sample, such as blood or urine."""

    metabolites = RelatedFrom("Metabolite", "HAS_BIOSPECIMEN_LOCATION")


class CellularLocation(Entity):
    """A cellular location is a part of the cell, such as the cytoplasm."""

    metabolites = RelatedFrom("Metabolite", "HAS_CELLULAR_LOCATION")


class ChemicalClass(Entity):
    """A chemical class is a class at any rank of HMDB's chemical taxonomy."""

    parents = RelatedTo("ChemicalClass", "SUBCLASS_OF")


class Substituent(Entity):
    """A substituent is a functional group or substructure of a metabolite."""

    metabolites = RelatedFrom("Metabolite", "HAS_SUBSTITUENT")


class OntologyTerm(Entity):
    """An ontology term is a role, process, disposition or effect in HMDB's ontology."""

    parents = RelatedTo("OntologyTerm", "SUBCLASS_OF")


class GoTerm(Entity):
    """A GO term is a Gene Ontology annotation of a protein."""

    go_id = Property()


class Image(Entity):
    """An image is a medical image. Its `image` property is the content hash of its file."""

    image = Property()

    findings = RelatedTo("Finding", "HAS_FINDING")


class Finding(Entity):
    """A finding is an organ or an abnormality that is annotated in an image."""

    images = RelatedFrom("Image", "HAS_FINDING")


class Value(Entity):
    """A value is a literal answer, such as a list of symptoms."""


class Concept(Entity):
    """A concept is an imported entity that has no other kind."""
