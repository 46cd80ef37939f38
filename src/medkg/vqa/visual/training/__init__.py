"""Trains the retriever and the answering network."""
