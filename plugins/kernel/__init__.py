"""Kernels: how alike two photos look, as a sparse graph."""
