"""What the stump and the tree share once they are fitted."""

from typing import Any

import numpy as np

from ensemble.base.classifier import Classifier, Contributions
from ensemble.base.estimator import configurable, learned
from ensemble.base.model import Factory, Fitted
from ensemble.core.arrays import Floats, Ints
from ensemble.core.scores import as_shares
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.trees.criteria.classification import CLASS_IMPURITY
from ensemble.trees.grow.grower import Limits, TreeGrower
from ensemble.trees.inspection import importances_of, rules_of
from ensemble.trees.predict.contributions import contributions_of
from ensemble.trees.predict.traverse import find_leaves
from ensemble.trees.structure import Tree


@configurable
class TreeClassifier(Classifier, native=True):
    """A model that is one `Tree`. An ensemble of such models predicts in one kernel, and can be exported."""

    tree_: Tree = learned()

    def limits(self, n_columns: int) -> Limits:
        raise NotImplementedError

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        self.grow(TreeGrower(X, CLASS_IMPURITY), X, y, weight, None)

    def grow(self, grower: TreeGrower, X: Table, y: Labels, weight: Floats, placed: Table | None) -> Ints | None:
        self.tree_, leaves = grower.grow(X, y, weight, self.limits(len(X.schema)), placed)
        return leaves

    def factory(self, X: Table) -> Factory:
        return _TreeFactory(self, TreeGrower(X, CLASS_IMPURITY))

    def as_tree(self) -> Tree:
        return self.tree_

    def probabilities(self, X: Table) -> Floats:
        return self.tree_.leaf_values.take(find_leaves(self.tree_, X))

    def predict_coded(self, X: Table) -> Ints:
        return self.tree_.predictions.take(find_leaves(self.tree_, X))

    def describe(self) -> str:
        return "\n".join(rules_of(self.tree_, self.schema_, self.target_.classes))

    def contributions(self, X: Any) -> Contributions:
        """Each column's part in each row's probabilities."""
        table = self.conform(X)
        return contributions_of([self.tree_], self.tree_.leaf_values, table).sorted_for(self)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        self._require_fitted()
        return as_shares(importances_of(self.tree_, getattr(self, "criterion", "error"), len(self.schema_)))


class _TreeFactory(Factory):
    """Its trees share one grower."""

    def __init__(self, learner: TreeClassifier, grower: TreeGrower) -> None:
        super().__init__(learner)
        self._grower, self._parameters = grower, learner.get_params()

    def _fresh(self, seed: int | None) -> Any:
        """A tree's parameters are plain values. Cloning would take a tenth of a round on a small table."""
        member = type(self.learner)(**self._parameters)
        if seed is not None and "random_state" in self._parameters:
            vars(member)["random_state"] = seed % 2**32
        return member

    def fit(
        self, X: Table, y: Labels, weight: Floats | None, seed: int | None = None, placed: Table | None = None
    ) -> Fitted:
        (member := self._fresh(seed)).adopt(X, y)
        return Fitted(member, member.grow(self._grower, X, y, np.ones(len(X)) if weight is None else weight, placed))
