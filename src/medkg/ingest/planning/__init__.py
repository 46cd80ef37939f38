"""This package compares a stage with the graph, before anything is written."""
