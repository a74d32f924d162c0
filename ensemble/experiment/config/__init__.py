"""From YAML to an `Experiment`."""
