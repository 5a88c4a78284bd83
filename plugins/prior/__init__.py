"""Priors: T, what each (photo, tag) pair is worth before the graphs have their say."""
