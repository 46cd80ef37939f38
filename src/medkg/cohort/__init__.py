"""Diagnosis from metabolite levels. It needs no torch: vectors come from the graph."""
