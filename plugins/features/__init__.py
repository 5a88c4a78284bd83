"""Extractors: a picture, and for some a text, to a vector."""
