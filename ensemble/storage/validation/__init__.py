"""Checking what came from a file. Kernels do not check bounds, so every index is checked here."""
