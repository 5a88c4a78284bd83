"""Interchangeable methods: a folder a kind, a file a method. `conf/` is their registry."""
