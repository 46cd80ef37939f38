"""This package reads and writes tables, triple files, images, JSON and model files."""
