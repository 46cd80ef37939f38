"""Searches, maps and exports a published space."""
