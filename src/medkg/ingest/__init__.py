"""This package loads datasets into the graph, in three steps.

A reader fills a stage with what the files hold, a plan compares the stage with the graph, and a
writer applies the difference.
"""
