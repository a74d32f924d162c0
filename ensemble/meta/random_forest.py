"""Random forests (Breiman, 2001)."""

from typing import Literal

from ensemble.base.estimator import configurable
from ensemble.core.parameters import parameter_like
from ensemble.learners.decision_tree import DecisionTree
from ensemble.meta.bagging import Bagged
from ensemble.meta.classifier_ensemble import ClassifierEnsemble
from ensemble.meta.ensemble import size_parameter


@configurable
class RandomForest(Bagged, ClassifierEnsemble, native=True):
    """Bagged trees that choose each split among a few columns drawn at random."""

    n_estimators: int = size_parameter(100, "The number of trees.", positional=True)
    max_features: int | float | Literal["sqrt", "log2"] | None = parameter_like(DecisionTree, "max_features", "sqrt")
    max_depth: int | None = parameter_like(DecisionTree, "max_depth", None)
    criterion: Literal["gini", "entropy", "error"] = parameter_like(DecisionTree, "criterion", "gini")
    min_samples_split: int = parameter_like(DecisionTree, "min_samples_split", 2)
    min_samples_leaf: int = parameter_like(DecisionTree, "min_samples_leaf", 1)

    def check_parameters(self) -> None:
        super().check_parameters()
        self._learner.check_parameters()

    @property
    def _learner(self) -> DecisionTree:
        return DecisionTree(
            max_depth=self.max_depth,
            criterion=self.criterion,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features,
        )
