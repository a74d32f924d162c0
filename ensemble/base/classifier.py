"""Models that predict classes. A plug-in may inherit `Classifier`, and then writes only `learn` and `probabilities`."""

from typing import Any, NamedTuple, Self

import numpy as np

from ensemble.base.estimator import configurable, learned
from ensemble.base.model import Model, native_base
from ensemble.core.arrays import Array, Floats
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.data.target import ClassTarget


class Contributions(NamedTuple):
    """`base + by_column.sum(axis=1)` gives each row's score for each class."""

    base: Floats
    """[class]"""
    by_column: Floats
    """[row, column, class]"""

    def sorted_for(self, model: Classifier) -> Contributions:
        return Contributions(*map(model.target_.in_sorted_order, self))


@configurable
class Classifier(Model):
    target_: ClassTarget = learned()

    def probabilities(self, X: Table) -> Floats:
        """[row, class], for a table under `schema_`."""
        raise NotImplementedError

    def raw_predict(self, X: Table) -> Floats:
        return self.probabilities(X)

    def fit_checked(self, X: Table, y: Labels, weight: Floats | None) -> Self:
        """Native models keep the classes as they are declared, which settles Weka's ties. Others get `classes_`."""
        return super().fit_checked(X, y if native_base(type(self)) else y.among(np.sort(y.classes)), weight)

    def predict_proba(self, X: Any) -> Floats:
        """[row, class], in the order of `classes_`."""
        with self._threads():
            probabilities = self.probabilities(self.conform(X))
        return self.target_.in_sorted_order(probabilities)

    @property
    def classes_(self) -> Array:
        """Sorted, as scikit-learn's metrics assume."""
        return self.target_.in_sorted_order(self.target_.classes)

    @classes_.setter
    def classes_(self, classes: Any) -> None:
        self.target_ = ClassTarget(np.asarray(classes))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags
