"""Question answering on images and on the graph: MKGM retrieves, and MKGViLT answers."""
