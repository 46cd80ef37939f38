"""This package declares what medkg stores in Neo4j: labels, relations, properties and ids."""

SCHEMA_VERSION = 2  # version 1 is the same, except that it has no histories or in-place updates

MODALITIES = ("smiles", "text", "image")

# medkg reserves these labels. Only relationships between two `Entity` nodes are facts.
RESERVED_LABELS = (
    "Entity",
    "Concentration",
    "EmbeddingSpace",
    "Lease",
    "MedkgRun",
    "MedkgSchema",
    "Source",
)

# Each embedding generation has a node property, and a vector index, with this prefix.
EMBEDDING_PREFIX = "medkg_embedding_"

NAME_INDEX = "medkg_names"

# Each uniqueness constraint's name maps to its label and property.
CONSTRAINTS = {
    "medkg_schema_id": ("MedkgSchema", "id"),
    "medkg_lease_id": ("Lease", "id"),
    "medkg_entity_id": ("Entity", "id"),
    "medkg_source_name": ("Source", "name"),
    "medkg_space_name": ("EmbeddingSpace", "name"),
}
