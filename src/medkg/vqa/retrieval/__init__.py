"""Retrieves the facts that a question needs, with MKGM."""
