"""How many labels are many, and how many rows a label needs. Trees pool by these, and notes foresee it."""

FEW_LABELS = 10
"""A column of up to so many is never pooled."""
LARGE_LABEL = 32
"""Rows, from which a label's class shares are about normally distributed."""
