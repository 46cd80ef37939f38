"""This is the Python API. Its methods mirror the commands, and import heavy libraries on demand."""

from medkg.api.graph import KnowledgeGraph, connect

__all__ = ["KnowledgeGraph", "connect"]
