"""Holds triples as arrays, and reads, splits and samples graphs."""
