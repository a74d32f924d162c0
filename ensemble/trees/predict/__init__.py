"""Finding the leaves of new rows, and adding up their values."""
