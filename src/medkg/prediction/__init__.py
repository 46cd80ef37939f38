"""Ranks missing links, finds evidence for them, and calibrates scores."""
