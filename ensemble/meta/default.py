"""The model that is used when none is named."""

from ensemble.core.estimator import configurable
from ensemble.meta.forest import RandomForest


@configurable
class DefaultModel(RandomForest):
    """An all-round model that needs no tuning."""
