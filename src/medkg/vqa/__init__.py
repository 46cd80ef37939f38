"""Answers questions on images and on the graph, after Cui, Shi and Shao (2025).

MKGM (`retrieval`) finds the facts that a question needs, and MKGViLT (`visual`) answers it from
those facts and an image. A question with no image is answered from the graph alone (`text`).
"""
