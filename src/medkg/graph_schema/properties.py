"""This module lists the node and relationship properties that medkg writes, with their types.

Any other property belongs to the user.
"""

CROSS_REFERENCES = (
    "cas_registry_number",
    "kegg_id",
    "chebi_id",
    "pubchem_compound_id",
    "chemspider_id",
    "drugbank_id",
    "foodb_id",
    "biocyc_id",
    "bigg_id",
    "metlin_id",
    "knapsack_id",
    "phenol_explorer_compound_id",
    "vmh_id",
    "pdb_id",
    "wikipedia_id",
)

PREDICTED_NUMBERS = (
    "logp",
    "logs",
    "pka_strongest_acidic",
    "pka_strongest_basic",
    "polar_surface_area",
    "refractivity",
    "polarizability",
    "rotatable_bond_count",
    "acceptor_count",
    "donor_count",
    "physiological_charge",
    "formal_charge",
    "number_of_rings",
)
PREDICTED_TEXTS = (
    "solubility",
    "bioavailability",
    "rule_of_five",
    "ghose_filter",
    "veber_rule",
    "mddr_like_rule",
)
# These stay text, as HMDB gives them with units and remarks.
EXPERIMENTAL = ("melting_point", "boiling_point", "water_solubility", "logp")

ENTITY = {
    **dict.fromkeys(
        (
            *("id", "name", "smiles", "text", "image", "record_source", "record_date"),
            *("status", "formula", "iupac_name", "inchi", "inchikey", "state"),
            *("uniprot_id", "protein_accession", "protein_type", "gene_name", "hgnc_id", "locus"),
            *("smpdb_id", "kegg_map_id", "omim_id", "go_id", "category", "language"),
            *CROSS_REFERENCES,
            *(f"predicted_{name}" for name in PREDICTED_TEXTS),
            *(f"experimental_{name}" for name in EXPERIMENTAL),
        ),
        "string",
    ),
    **dict.fromkeys(
        ("average_mass", "monoisotopic_mass", *(f"predicted_{n}" for n in PREDICTED_NUMBERS)),
        "double",
    ),
    **dict.fromkeys(
        (
            *("aliases", "has_modality", "sources", "record_properties", "filled_properties"),
            *("synonyms", "secondary_accessions", "references", "pubmed_ids"),
        ),
        "string[]",
    ),
}

FACT = {"pubmed_ids": "string[]", "evidence": "string[]", "fold_change": "double"}

CONCENTRATION = {
    **dict.fromkeys(("key", "biospecimen", "unit", "condition", "age_group", "sex"), "string"),
    **dict.fromkeys(("value", "low", "high", "spread"), "double"),
    "reported": "string",
    "normal": "boolean",
    "pubmed_ids": "string[]",
}
