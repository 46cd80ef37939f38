"""py2neo classes for the schema, for notebooks. They need the `py2neo` extra."""

from py2neo.ogm import Label, Model, Property, RelatedFrom, RelatedTo


class Entity(Model):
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
    biospecimen = Property()
    value = Property()
    low = Property()
    high = Property()
    unit = Property()
    normal = Property()
    condition = Property()
    age_group = Property()


class Metabolite(Entity):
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
    omim_id = Property()

    metabolites = RelatedFrom("Metabolite", "HAS_DISEASE")
    organs = RelatedTo("Organ", "HAS_LOCATION")
    symptoms = RelatedTo("Value", "HAS_SYMPTOM")


class Protein(Entity):
    uniprot_id = Property()
    gene_name = Property()

    metabolites = RelatedFrom("Metabolite", "HAS_PROTEIN")
    genes = RelatedTo("Gene", "HAS_GENE")
    pathways = RelatedTo("Pathway", "HAS_PATHWAY")
    go_terms = RelatedTo("GoTerm", "HAS_GO_TERM")


class Gene(Entity):
    proteins = RelatedFrom("Protein", "HAS_GENE")


class Pathway(Entity):
    smpdb_id = Property()

    metabolites = RelatedFrom("Metabolite", "HAS_PATHWAY")
    families = RelatedTo("PathwayFamily", "IN_FAMILY")


class PathwayFamily(Entity):
    pathways = RelatedFrom("Pathway", "IN_FAMILY")


class Organ(Entity):
    belongs_to = RelatedTo("Organ", "BELONGS_TO")
    diseases = RelatedFrom("Disease", "HAS_LOCATION")


class Tissue(Entity):
    metabolites = RelatedFrom("Metabolite", "HAS_TISSUE_LOCATION")


class Biospecimen(Entity):
    metabolites = RelatedFrom("Metabolite", "HAS_BIOSPECIMEN_LOCATION")


class CellularLocation(Entity):
    metabolites = RelatedFrom("Metabolite", "HAS_CELLULAR_LOCATION")


class ChemicalClass(Entity):
    parents = RelatedTo("ChemicalClass", "SUBCLASS_OF")


class Substituent(Entity):
    metabolites = RelatedFrom("Metabolite", "HAS_SUBSTITUENT")


class OntologyTerm(Entity):
    parents = RelatedTo("OntologyTerm", "SUBCLASS_OF")


class GoTerm(Entity):
    go_id = Property()


class Image(Entity):
    image = Property()

    findings = RelatedTo("Finding", "HAS_FINDING")


class Finding(Entity):
    images = RelatedFrom("Image", "HAS_FINDING")


class Value(Entity):
    """A literal answer, such as a list of symptoms."""


class Concept(Entity):
    """An imported entity of no other kind."""
