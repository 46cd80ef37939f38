"""Diagnoses from metabolite levels. It needs no torch, as its vectors come from the graph."""
