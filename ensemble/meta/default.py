"""The model that is used when none is named."""

from ensemble.base.estimator import configurable
from ensemble.meta.ensemble import size_parameter
from ensemble.meta.random_forest import RandomForest


@configurable
class DefaultModel(RandomForest, native=True):
    """An all-round model that needs no tuning: a random forest of 300 trees."""

    n_estimators: int = size_parameter(300, "The number of trees.", positional=True)
