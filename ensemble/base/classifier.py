"""What every built-in model shares. A plug-in may inherit it too, and then writes only `learn` and `probabilities`."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ensemble.base.estimator import Estimator, configurable, learned
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.scores import most_probable
from ensemble.data.convert import as_table
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN, Labels, as_labels, check_length
from ensemble.data.schema import Schema
from ensemble.data.table import Table
from ensemble.data.weights import as_weights, note_counts
from ensemble.jit.threads import stop_if_abandoned, thread_limit


class Contributions(NamedTuple):
    """`base + by_column.sum(axis=1)` gives each row's score for each class."""

    base: Floats
    """[class]"""
    by_column: Floats
    """[row, column, class]"""

    def sorted_for(self, model: "Classifier") -> "Contributions":
        return Contributions(*map(model.by_sorted_class, self))


@configurable
class Classifier(Estimator):
    """`fit` and `predict` check and convert what users pass. The methods that they call trust their arguments."""

    coded_classes_: Array = learned()
    """The classes as `learn`, `probabilities` and `class_codes` number them."""
    schema_: Schema = learned()

    keeps_declared_order: ClassVar[bool] = False
    """Whether it codes the classes as the data declares them, which settles Weka's ties. If not, as `classes_`."""
    takes_coded_arrays_ = True
    """Whether a numeric array holds label positions, as the training `Table` did, even where labels are numbers."""

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        """Fit checked data: no class is missing, and some weight is positive. Classes and `schema_` are set."""
        raise NotImplementedError

    def probabilities(self, X: Table) -> Floats:
        """[row, class], for a table under `schema_`."""
        raise NotImplementedError

    def class_codes(self, X: Table) -> Ints:
        """Each row's predicted position in `coded_classes_`."""
        return most_probable(self.probabilities(X))

    def describe(self) -> str:
        """What was learned, for `print`."""
        return ""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table, array, nested list or data frame. Rows of weight 0 or with no class count as absent."""
        self.check_parameters()
        given = Dataset.of(X, y, sample_weight, copy=False)
        data = given.trainable()
        if sample_weight is not None:
            note_counts(data.X, data.y, data.weights)
        if data is not given:  # What was declared stays. What was only found in an absent row goes with it.
            data = data if isinstance(y, Labels) else data.without_unused_classes()
            data = data if isinstance(X, Table) else data.without_unused_labels()
        with self._threads():
            self.fit_checked(data.X, data.y, data.weights)
        self.take_coded_arrays(isinstance(X, Table))
        return self

    def take_coded_arrays(self, coded: bool) -> None:
        self.takes_coded_arrays_ = coded

    def fit_checked(self, X: Table, y: Labels, weight: Floats) -> Self:
        """`fit` without its checks, for an ensemble that has already made them."""
        stop_if_abandoned()
        y = y if self.keeps_declared_order else y.among(np.sort(y.classes))
        self.coded_classes_, self.schema_ = y.classes, X.schema
        try:
            self.learn(X, y, weight)
        except BaseException:
            del self.coded_classes_  # Half a model must not predict.
            raise
        return self

    def predict(self, X: Any) -> Array:
        """The most probable label of each row."""
        with self._threads():
            codes = self.class_codes(self.conform(X))
        return self.coded_classes_[codes]

    def predict_proba(self, X: Any) -> Floats:
        """[row, class], in the order of `classes_`."""
        with self._threads():
            return self.by_sorted_class(self.probabilities(self.conform(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of the rows with a class that are predicted rightly."""
        actual, table = as_labels(y), self.conform(X)
        check_length(actual, len(table))
        actual = actual.matched_to(self.coded_classes_)
        weight = as_weights(sample_weight, len(actual)) * (actual.codes != UNKNOWN)
        with self._threads():
            return float(np.average(actual.codes == self.class_codes(table), weights=weight))

    @property
    def classes_(self) -> Array:
        """Sorted, as scikit-learn's metrics assume."""
        return self.by_sorted_class(self.coded_classes_)

    @classes_.setter
    def classes_(self, classes: Array) -> None:
        self.coded_classes_ = classes

    def by_sorted_class(self, by_code: Array) -> Array:
        """Put the last axis in the order of `classes_`."""
        classes = self.coded_classes_
        if not self.keeps_declared_order or (classes[:-1] < classes[1:]).all():
            return by_code
        return by_code.take(np.argsort(classes), axis=-1)

    @property
    def n_features_in_(self) -> int:
        self._require_fitted()
        return len(self.schema_)

    @property
    def feature_names_in_(self) -> Array:
        self._require_fitted()
        if not self.schema_.named:
            raise AttributeError("The training data had no column names.")
        return np.array(self.schema_.names, dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: Any) -> None:
        """SHAP sets this to None, to silence scikit-learn. The schema alone says which names count."""

    def conform(self, X: Any) -> Table:
        """`X` as a table under `schema_`."""
        self._require_fitted()
        return as_table(X, self.schema_, owner=type(self).__name__, coded=self.takes_coded_arrays_)

    def _threads(self) -> Any:
        return thread_limit(getattr(self, "n_jobs", -1))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In a pickle from 0.1.0, `classes_` are the coded ones."""
        vars(self).update({"coded_classes_" if name == "classes_" else name: one for name, one in state.items()})

    def __str__(self) -> str:
        return f"{self!r}\n{self.describe()}".rstrip() if self.__sklearn_is_fitted__() else repr(self)
