"""Weka's numbers, scikit-learn's interface."""
