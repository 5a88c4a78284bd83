"""The paper's f: how likely each photo is to show the thing sought, given the answers so far."""
