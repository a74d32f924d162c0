"""What every built-in model shares. A plug-in may inherit it too, and then writes only `learn` and `probabilities`."""

from typing import Any, NamedTuple, Self

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.compiled import kernel
from ensemble.core.estimator import Estimator, configurable, learned
from ensemble.core.threads import stop_if_abandoned, thread_limit
from ensemble.core.ties import first_best
from ensemble.data.convert import as_table
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN, Labels, as_labels, check_length
from ensemble.data.schema import Schema
from ensemble.data.table import Table
from ensemble.data.weights import as_weights

_ROWS_IN_CACHE = 4096


class Contributions(NamedTuple):
    """`base + by_column.sum(axis=1)` gives each row's score for each class."""

    base: Floats
    """[class]"""
    by_column: Floats
    """[row, column, class]"""


@configurable
class Classifier(Estimator):
    """`fit` and `predict` check and convert what users pass. The methods that they call trust their arguments."""

    classes_: Array = learned()
    schema_: Schema = learned()

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        """Fit checked data: no class is missing, and some weight is positive. `classes_` and `schema_` are set."""
        raise NotImplementedError

    def probabilities(self, X: Table) -> Floats:
        """[row, class], for a table under `schema_`."""
        raise NotImplementedError

    def class_codes(self, X: Table) -> Ints:
        """Each row's predicted position in `classes_`."""
        return most_probable(self.probabilities(X))

    def describe(self) -> str:
        """What was learned, for `print`."""
        return ""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table, array, nested list or data frame. Rows of weight 0 or with no class count as absent."""
        self.check_parameters()
        given = Dataset.of(X, y, sample_weight, copy=False)
        data = given.trainable()
        if data is not given:  # What was declared stays. What was only found in an absent row goes with it.
            data = data if isinstance(y, Labels) else data.without_unused_classes()
            data = data if isinstance(X, Table) else data.without_unused_labels()
        with self._threads():
            return self.fit_checked(data.X, data.y, data.weights)

    def fit_checked(self, X: Table, y: Labels, weight: Floats) -> Self:
        """`fit` without its checks, for an ensemble that has already made them."""
        stop_if_abandoned()
        self.classes_, self.schema_ = y.classes, X.schema
        try:
            self.learn(X, y, weight)
        except BaseException:
            del self.classes_  # Half a model must not predict.
            raise
        return self

    def predict(self, X: Any) -> Array:
        """The most probable label of each row."""
        with self._threads():
            codes = self.class_codes(self.conform(X))
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Floats:
        """[row, class], in the order of `classes_`."""
        with self._threads():
            return self.probabilities(self.conform(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of the rows with a class that are predicted rightly."""
        actual, table = as_labels(y), self.conform(X)
        check_length(actual, len(table))
        weight = as_weights(sample_weight, len(actual)) * (actual.codes != UNKNOWN)
        with self._threads():
            return float(np.average(actual.codes_in(self.classes_) == self.class_codes(table), weights=weight))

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

    def conform(self, X: Any) -> Table:
        """`X` as a table under `schema_`."""
        self._require_fitted()
        return as_table(X, self.schema_, owner=type(self).__name__)

    def _threads(self) -> Any:
        return thread_limit(getattr(self, "n_jobs", -1))

    def __str__(self) -> str:
        return f"{self!r}\n{self.describe()}".rstrip() if self.__sklearn_is_fitted__() else repr(self)


def most_probable(scores: Floats) -> Ints:
    """The first class in each row that ties with the best."""
    codes = np.empty(len(scores), np.int32)
    _find_most_probable(np.require(scores, np.float64, ["C", "W"]), codes)
    return codes


@kernel
def _find_most_probable(scores: Floats, codes: Ints) -> None:
    for row in range(len(scores)):
        codes[row] = first_best(scores[row])


def best_rivals(scores: Floats, codes: Ints) -> Ints:
    """In each row, the class that scores highest after the given one is set aside."""
    others = scores.copy()
    others[np.arange(len(scores)), codes] = -np.inf
    return others.argmax(axis=1)


def softmax(scores: Floats) -> Floats:
    probabilities = np.empty(scores.shape)
    for start in range(0, len(scores), _ROWS_IN_CACHE):
        odds = scores[start : start + _ROWS_IN_CACHE].T.copy()  # NumPy is slow along a short last axis.
        odds -= odds.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        if len(odds) == 2:
            probabilities[start : start + _ROWS_IN_CACHE, 0], probabilities[start : start + _ROWS_IN_CACHE, 1] = odds
        else:
            probabilities[start : start + _ROWS_IN_CACHE] = odds.T
    return probabilities


def as_shares(amounts: Floats) -> Floats:
    """Scale to a sum of 1, unless all are 0."""
    return amounts / (amounts.sum() or 1)
