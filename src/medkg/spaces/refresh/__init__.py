"""Brings a space up to date with the graph, unless that would make it worse."""
