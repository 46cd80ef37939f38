"""Declarations only: what medkg stores in Neo4j."""

SCHEMA_VERSION = 2  # 1 is the same, less histories and updates in place

MODALITIES = ("smiles", "text", "image")

# Labels that medkg reserves. Only relationships between two `Entity` nodes are facts.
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

CONSTRAINTS = {
    "medkg_schema_id": ("MedkgSchema", "id"),
    "medkg_lease_id": ("Lease", "id"),
    "medkg_entity_id": ("Entity", "id"),
    "medkg_source_name": ("Source", "name"),
    "medkg_space_name": ("EmbeddingSpace", "name"),
}
