"""Measuring models, and telling whether they differ."""
