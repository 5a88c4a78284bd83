"""Clusterers: groups of photos that look alike."""
