"""Defines the layers of the answering network."""
