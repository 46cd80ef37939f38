"""Reads questions, images and annotations, and forms batches of them."""
