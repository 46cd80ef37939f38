"""Saves runs in the home, and publishes their vectors to the graph."""
