"""Readers fill a stage; a plan compares it with the graph; a writer applies the difference."""
