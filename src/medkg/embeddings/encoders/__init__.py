"""Turns SMILES, text and images into feature vectors with frozen encoders."""
