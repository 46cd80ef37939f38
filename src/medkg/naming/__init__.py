"""Resolves a name or an id to an entity of the graph."""
