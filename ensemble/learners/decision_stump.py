"""Weka's one-level tree."""

from typing import Any, Literal

from ensemble.base.estimator import configurable
from ensemble.core.arrays import Floats, Ints
from ensemble.core.parameters import parameter
from ensemble.core.scores import laplace_shares
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.learners.tree_classifier import TreeClassifier
from ensemble.trees.grow.grower import Limits, TreeGrower
from ensemble.trees.leaf_values import LeafValues


@configurable
class DecisionStump(TreeClassifier, native=True):
    """One test on one column, with a third branch for missing values."""

    criterion: Literal["entropy", "gini", "error"] = parameter(
        "entropy", "The impurity that the split minimises.", positional=True
    )

    def limits(self, n_columns: int) -> Limits:
        return Limits(self.criterion, is_stump=True)

    def grow(self, grower: TreeGrower, X: Table, y: Labels, weight: Floats, placed: Table | None) -> Ints | None:
        leaves = super().grow(grower, X, y, weight, placed)
        if not X.schema.columns:  # Weka answers with ZeroR.
            self.tree_ = self.tree_._replace(leaf_values=LeafValues.of(laplace_shares(y.class_weights(weight))[None]))
        return leaves

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Two branches cannot tell three classes apart.
        return tags
