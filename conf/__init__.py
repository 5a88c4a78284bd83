"""Hydra groups, the only plugin registry: `<kind>/<name>.yaml`."""
