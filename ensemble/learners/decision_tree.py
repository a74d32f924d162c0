"""A binary decision tree, after CART (Breiman, Friedman, Olshen and Stone, 1984), without pruning."""

import math
import numbers
import secrets
from typing import Literal

from ensemble.base.estimator import configurable, seed_parameter
from ensemble.core.errors import InputError
from ensemble.core.parameters import parameter
from ensemble.learners.tree_classifier import TreeClassifier
from ensemble.trees.grow.grower import UNLIMITED, Limits


@configurable
class DecisionTree(TreeClassifier, native=True):
    """Binary splits: thresholds on numeric columns, subsets of labels on nominal ones, a learned side for missing."""

    max_depth: int | None = parameter(
        3, "The most tests on the way to a leaf; null for no limit.", least=1, positional=True
    )
    criterion: Literal["gini", "entropy", "error"] = parameter("gini", "The impurity that each split minimises.")
    min_samples_split: int = parameter(2, "The fewest rows that a node needs to be split.", least=2)
    min_samples_leaf: int = parameter(1, "The fewest rows in a leaf.", least=1)
    max_features: int | float | Literal["sqrt", "log2"] | None = parameter(
        None, "Columns drawn for each split: a count, a share such as 0.5, sqrt or log2; null for all.", above=0
    )
    random_state: int | None = seed_parameter()

    def check_parameters(self) -> None:
        super().check_parameters()
        if isinstance(self.max_features, float) and self.max_features > 1:
            raise InputError(f"max_features must be a whole number, or a share up to 1.0, not {self.max_features}.")

    def limits(self, n_columns: int) -> Limits:
        return Limits(
            self.criterion,
            max_depth=min(self.max_depth or UNLIMITED, UNLIMITED),
            min_split=min(self.min_samples_split, UNLIMITED),
            min_leaf=min(self.min_samples_leaf, UNLIMITED),
            max_features=self._columns_per_split(n_columns),
            seed=secrets.randbits(32) if self.random_state is None else int(self.random_state) % 2**32,
        )

    def _columns_per_split(self, n_columns: int) -> int:
        if self.max_features is None or not n_columns:
            return UNLIMITED
        if isinstance(self.max_features, str):
            return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[self.max_features](n_columns)))
        if isinstance(self.max_features, numbers.Integral):
            return min(int(self.max_features), n_columns)
        return max(1, int(self.max_features * n_columns))
