"""The Python API. Its methods mirror the commands, and load heavy libraries only when called."""

from medkg.api.graph import KnowledgeGraph, connect

__all__ = ["KnowledgeGraph", "connect"]
