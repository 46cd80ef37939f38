"""Measures link prediction by filtered ranking."""
