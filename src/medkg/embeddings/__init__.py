"""Encodes content, trains and ranks. It works on tensors and DGL graphs, and never on Neo4j."""
