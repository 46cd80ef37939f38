"""This module declares the relationship types and the sources that are built into medkg."""

from enum import StrEnum


class Relation(StrEnum):
    """A relation is a relationship type that medkg's readers write. Triples may add others."""

    HAS_KINGDOM = "HAS_KINGDOM"
    HAS_SUPER_CLASS = "HAS_SUPER_CLASS"
    HAS_CLASS = "HAS_CLASS"
    HAS_SUB_CLASS = "HAS_SUB_CLASS"
    HAS_DIRECT_PARENT = "HAS_DIRECT_PARENT"
    HAS_ALTERNATIVE_PARENT = "HAS_ALTERNATIVE_PARENT"
    HAS_MOLECULAR_FRAMEWORK = "HAS_MOLECULAR_FRAMEWORK"
    HAS_SUBSTITUENT = "HAS_SUBSTITUENT"
    HAS_DISPOSITION = "HAS_DISPOSITION"
    HAS_ROLE = "HAS_ROLE"
    HAS_PROCESS = "HAS_PROCESS"
    HAS_PHYSIOLOGICAL_EFFECT = "HAS_PHYSIOLOGICAL_EFFECT"
    HAS_CELLULAR_LOCATION = "HAS_CELLULAR_LOCATION"
    HAS_BIOSPECIMEN_LOCATION = "HAS_BIOSPECIMEN_LOCATION"
    HAS_TISSUE_LOCATION = "HAS_TISSUE_LOCATION"
    HAS_PATHWAY = "HAS_PATHWAY"
    HAS_DISEASE = "HAS_DISEASE"
    HAS_PROTEIN = "HAS_PROTEIN"
    UPREGULATED_IN = "UPREGULATED_IN"
    DOWNREGULATED_IN = "DOWNREGULATED_IN"
    HAS_GENE = "HAS_GENE"
    HAS_GO_TERM = "HAS_GO_TERM"
    HAS_LOCATION = "HAS_LOCATION"
    BELONGS_TO = "BELONGS_TO"
    HAS_FINDING = "HAS_FINDING"
    SUBCLASS_OF = "SUBCLASS_OF"
    IN_FAMILY = "IN_FAMILY"
    THE_SAME_AS = "THE_SAME_AS"


# Many records repeat these facts and none owns them: they last while their head is in use.
HIERARCHY = (Relation.SUBCLASS_OF, Relation.IN_FAMILY)

# This is the source of the `THE_SAME_AS` links that medkg derives itself.
DERIVED_SOURCE = "medkg"

# medkg's own readers write these sources. Their ids mean the same in every graph.
BUILT_IN_SOURCES = ("hmdb", "hmdb_proteins", "slake", "pvqa", DERIVED_SOURCE)
