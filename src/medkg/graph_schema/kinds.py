"""The kind label that each entity carries beside `Entity`."""

from enum import StrEnum


class Kind(StrEnum):
    """In lower case, a member's name is the prefix of its entities' ids."""

    METABOLITE = "Metabolite"
    DISEASE = "Disease"
    PROTEIN = "Protein"
    GENE = "Gene"
    PATHWAY = "Pathway"
    PATHWAY_FAMILY = "PathwayFamily"
    ORGAN = "Organ"
    TISSUE = "Tissue"
    BIOSPECIMEN = "Biospecimen"
    CELLULAR_LOCATION = "CellularLocation"
    CHEMICAL_CLASS = "ChemicalClass"
    SUBSTITUENT = "Substituent"
    ONTOLOGY_TERM = "OntologyTerm"
    GO_TERM = "GoTerm"
    IMAGE = "Image"
    FINDING = "Finding"
    VALUE = "Value"
    CONCEPT = "Concept"


# Words that describe other entities. A name means one of these only if it means nothing else.
VOCABULARY = frozenset(
    {
        Kind.CHEMICAL_CLASS,
        Kind.SUBSTITUENT,
        Kind.ONTOLOGY_TERM,
        Kind.GO_TERM,
        Kind.FINDING,
        Kind.VALUE,
    }
)

# Within a group, entities of one name are one concept. A disease and its pathway are not.
COMPARABLE = (
    (Kind.DISEASE, Kind.FINDING, Kind.ONTOLOGY_TERM),
    (Kind.ORGAN, Kind.TISSUE, Kind.BIOSPECIMEN, Kind.FINDING, Kind.ONTOLOGY_TERM),
    (Kind.CELLULAR_LOCATION, Kind.GO_TERM, Kind.ONTOLOGY_TERM),
    (Kind.PATHWAY, Kind.PATHWAY_FAMILY, Kind.ONTOLOGY_TERM),
)

# A filter on a metabolite's status, and the stored values that pass it.
STATUS_FILTERS = {
    "quantified": ("quantified",),
    "detected": ("quantified", "detected"),
    "expected": ("expected",),
    "predicted": ("predicted",),
}
