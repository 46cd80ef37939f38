"""Draws an evaluation and writes it as an HTML report."""
