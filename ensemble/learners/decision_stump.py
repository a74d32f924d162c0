"""Weka's one-level tree."""

from typing import Any, Literal

from ensemble.base.estimator import configurable
from ensemble.core.arrays import Floats
from ensemble.core.parameters import parameter
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.learners.tree_classifier import TreeClassifier
from ensemble.trees.grow.grower import Limits, grow


@configurable
class DecisionStump(TreeClassifier):
    """One test on one column, with a third branch for missing values."""

    criterion: Literal["entropy", "gini", "error"] = parameter(
        "entropy", "The impurity that the split minimises.", positional=True
    )

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        self.tree_ = grow(X, y, weight, Limits(self.criterion, is_stump=True))
        if not X.schema.columns:  # Weka answers with ZeroR, which adds 1 to each class.
            self.tree_.distribution[0] = (y.class_weights(weight) + 1) / (weight.sum() + len(y.classes))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Two branches cannot tell three classes apart.
        return tags
