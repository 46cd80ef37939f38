"""Defines the classifiers and their cross-validation."""
