"""Rankers: a score for each tag on each photo."""
