"""Readers: from a folder or a table to one row a photo."""
