"""Answers questions on images, with MKGViLT."""
