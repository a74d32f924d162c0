"""From an `Experiment` to finished folds."""
