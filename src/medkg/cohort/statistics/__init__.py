"""Normalises levels against reference ranges, and computes metrics."""
