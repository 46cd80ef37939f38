"""This module declares the kinds of entity."""

from enum import StrEnum


class Kind(StrEnum):
    """A kind is the label that an entity carries beside `Entity`.

    A member's name, in lower case, is the prefix of its entities' ids.
    """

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


# These kinds describe other entities. A name resolves to one only if it matches nothing else.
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

# Entities that share a name are the same concept if their kinds are in one of these groups.
# A disease and the pathway that is named after it, for example, are not.
COMPARABLE = (
    (Kind.DISEASE, Kind.FINDING, Kind.ONTOLOGY_TERM),
    (Kind.ORGAN, Kind.TISSUE, Kind.BIOSPECIMEN, Kind.FINDING, Kind.ONTOLOGY_TERM),
    (Kind.CELLULAR_LOCATION, Kind.GO_TERM, Kind.ONTOLOGY_TERM),
    (Kind.PATHWAY, Kind.PATHWAY_FAMILY, Kind.ONTOLOGY_TERM),
)

# Each filter on a metabolite's status maps to the stored values that pass it.
STATUS_FILTERS = {
    "quantified": ("quantified",),
    "detected": ("quantified", "detected"),
    "expected": ("expected",),
    "predicted": ("predicted",),
}
