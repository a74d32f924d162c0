"""Experiments: several models on several data sets, from a config to a comparison."""
