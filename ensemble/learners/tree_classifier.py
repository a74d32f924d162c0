"""What the stump and the tree share once they are fitted."""

from typing import Any, ClassVar

from ensemble.base.classifier import Classifier, Contributions
from ensemble.base.estimator import configurable, learned
from ensemble.core.arrays import Floats, Ints
from ensemble.core.scores import as_shares
from ensemble.data.table import Table
from ensemble.trees.grow.leaves import leaves_of
from ensemble.trees.inspection import importances_of, rules_of
from ensemble.trees.predict.contributions import contributions_of
from ensemble.trees.structure import Tree


@configurable
class TreeClassifier(Classifier):
    """A model that is one `Tree`. An ensemble of such models predicts from flat arrays, and can be exported."""

    tree_: Tree = learned()

    keeps_declared_order: ClassVar[bool] = True

    def probabilities(self, X: Table) -> Floats:
        return self.tree_.distribution.take(leaves_of(self.tree_, X), axis=0)

    def class_codes(self, X: Table) -> Ints:
        return self.tree_.predictions.take(leaves_of(self.tree_, X))

    def describe(self) -> str:
        return "\n".join(rules_of(self.tree_, self.schema_, self.coded_classes_))

    def contributions(self, X: Any) -> Contributions:
        """Each column's part in each row's probabilities."""
        table = self.conform(X)
        return contributions_of([self.tree_], [self.tree_.distribution], table).sorted_for(self)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        self._require_fitted()
        return as_shares(importances_of(self.tree_, getattr(self, "criterion", "error"), len(self.schema_)))
