"""Encoders, models, training and ranking: tensors and DGL graphs, never Neo4j."""
