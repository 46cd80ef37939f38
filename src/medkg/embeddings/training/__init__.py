"""Trains any model on a CPU, a GPU or several processes."""
