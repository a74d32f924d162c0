"""Compiling kernels with Numba, and running them on several threads."""
