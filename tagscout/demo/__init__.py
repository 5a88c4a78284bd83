"""A small drawn collection, so that every stage can be tried without a download."""
