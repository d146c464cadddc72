"""Guides: smooth models whose risks a search approximates in place of the labels."""
