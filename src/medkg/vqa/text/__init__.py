"""Answers questions that have no image from the whole graph."""
