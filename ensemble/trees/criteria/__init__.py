"""How splits are scored. `criterion.py` is the interface, and `classification.py` implements it for classes."""
