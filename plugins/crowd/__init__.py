"""Simulated people, who answer the questions of `evaluate`'s hunts."""
