"""One boosting loop, in `booster.py`, and a file for each algorithm."""
