"""Weka's statistics of a set of predictions. An undefined figure is NaN."""

import functools
import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.scores import laplace_shares
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN, Labels
from ensemble.data.target import target_of
from ensemble.evaluation.ranking import ranking_areas
from ensemble.evaluation.summary import summary_of


class Metric(NamedTuple):
    title: str
    higher_is_better: bool = True
    in_percent: bool = False


METRICS = {
    "accuracy": Metric("Accuracy", in_percent=True),
    "balanced_accuracy": Metric("Balanced accuracy", in_percent=True),
    "error": Metric("Error", higher_is_better=False, in_percent=True),
    "kappa": Metric("Kappa"),
    "f1": Metric("F1"),
    "mcc": Metric("MCC"),
    "roc_auc": Metric("ROC area"),
    "prc_auc": Metric("PRC area"),
    "log_loss": Metric("Log loss", higher_is_better=False),
    "mae": Metric("Mean absolute error", higher_is_better=False),
    "rmse": Metric("Root mean squared error", higher_is_better=False),
}
"""Each is an attribute of `Evaluation`."""


@frozen(slots=False, eq=False, repr=False)
class Evaluation:
    """Predictions beside the truth. Counts are sums of row weights, and rows with no class are left out."""

    actual: Labels
    predicted_codes: Ints
    probabilities: Floats
    """[row, class]"""
    weights: Floats
    prior_errors: tuple[float, float] = (np.nan, np.nan)
    """The summed absolute and squared errors of guessing each row by its training set's class shares."""

    @classmethod
    def of(cls, test: Dataset, predicted: Ints, probabilities: Floats, trained: Floats) -> Evaluation:
        """`trained` has the weight of each training class. After those, the test set may list some of its own."""
        if unseen := len(test.y.classes) - len(trained):
            trained = np.pad(trained, (0, unseen))
            probabilities = np.pad(probabilities, ((0, 0), (0, len(trained) - probabilities.shape[1])))
        errors = _prior_errors(trained, test.y.class_weights(test.weights))
        return cls(test.y, predicted, probabilities, test.weights, errors)

    @classmethod
    def pooled(cls, parts: Sequence[Evaluation], rows: Sequence[Ints]) -> Evaluation:
        """Join the evaluations of the given test rows, in row order."""
        order = np.argsort(np.concatenate(rows))
        columns = zip(*((p.actual.codes, p.predicted_codes, p.probabilities, p.weights) for p in parts), strict=True)
        actual, predicted, probabilities, weights = (np.concatenate(column)[order] for column in columns)
        absolute, squared = np.sum([part.prior_errors for part in parts], axis=0)
        labels = Labels(actual, parts[0].classes, parts[0].actual.name)
        return cls(labels, predicted, probabilities, weights, (absolute, squared))

    @property
    def classes(self) -> Array:
        return self.actual.classes

    @property
    def predicted(self) -> Array:
        """The predicted labels, in row order."""
        return self.classes[self.predicted_codes]

    @functools.cached_property
    def confusion(self) -> Floats:
        """[actual class, predicted class]"""
        size = len(self.classes)
        cells = np.maximum(self.actual.codes, 0) * size + self.predicted_codes
        return np.bincount(cells, self._weights, size * size).reshape(size, size).astype(np.float64)

    @property
    def accuracy(self) -> float:
        return _ratio(self.confusion.trace(), self.confusion.sum())

    @property
    def error(self) -> float:
        return _ratio(self.confusion.sum() - self.confusion.trace(), self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        recalls = self.per_class["recall"][self._totals > 0]
        return _ratio(recalls.sum(), len(recalls))

    @property
    def kappa(self) -> float:
        chance = _ratio(self._totals @ self.confusion.sum(axis=0), self.confusion.sum() ** 2)
        return 1.0 if chance == 1 else (self.accuracy - chance) / (1 - chance)

    @property
    def f1(self) -> float:
        """Weighted by class. Unlike in Weka's summary, a class that is never predicted counts as 0."""
        return self._weighted(np.nan_to_num(self.per_class["f_measure"]))

    @property
    def mcc(self) -> float:
        """Over all classes at once (Gorodkin, 2004)."""
        total = self.confusion.sum() or np.nan
        actual, predicted = self._totals / total, self.confusion.sum(axis=0) / total
        if min(np.count_nonzero(actual), np.count_nonzero(predicted)) < 2:
            return np.nan
        spread = np.sqrt((1 - actual @ actual) * (1 - predicted @ predicted))
        return _ratio(self.accuracy - actual @ predicted, spread)

    @property
    def roc_auc(self) -> float:
        return self._weighted(self.per_class["roc_area"])

    @property
    def prc_auc(self) -> float:
        return self._weighted(self.per_class["prc_area"])

    @property
    def log_loss(self) -> float:
        return target_of(self.actual).loss(self.actual, self.probabilities, self.weights)

    @property
    def mae(self) -> float:
        return _ratio(self._errors[0], len(self.classes) * self._weights.sum())

    @property
    def rmse(self) -> float:
        return _ratio(self._errors[1], len(self.classes) * self._weights.sum()) ** 0.5

    @property
    def rae(self) -> float:
        """The absolute error, relative to that of guessing by class shares."""
        return _ratio(self._errors[0], self.prior_errors[0])

    @property
    def rrse(self) -> float:
        """The root squared error, relative to that of guessing by class shares."""
        return _ratio(self._errors[1], self.prior_errors[1]) ** 0.5

    @functools.cached_property
    def per_class(self) -> dict[str, Floats]:
        """Each class against the rest, under Weka's names."""
        shares = self.confusion / (self.confusion.sum() or 1)
        hits, mistakes = shares.diagonal(), shares * (1 - np.eye(len(shares)))
        misses, false_alarms = mistakes.sum(axis=1), mistakes.sum(axis=0)
        positives, called = hits + misses, hits + false_alarms
        negatives, not_called = positives.sum() - positives, called.sum() - called
        roc_area, prc_area = ranking_areas(self.probabilities, self.actual.codes, self._weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            spread = np.sqrt(positives * called * negatives * not_called)
            return {
                "recall": hits / positives,
                "fp_rate": false_alarms / negatives,
                "precision": hits / called,
                "f_measure": np.where(positives * called > 0, 2 * hits / (positives + called), np.nan),
                "mcc": np.where(spread > 0, (hits * negatives - false_alarms * positives) / spread, np.nan),
                "roc_area": roc_area,
                "prc_area": prc_area,
            }

    @property
    def weighted(self) -> dict[str, float]:
        """`per_class`, averaged with the classes' weights."""
        return {name: self._weighted(figures) for name, figures in self.per_class.items()}

    def _weighted(self, figures: Floats) -> float:
        present = self._totals > 0
        return _ratio(figures[present] @ self._totals[present], self._totals.sum())

    @functools.cached_property
    def _weights(self) -> Floats:
        return self.weights * (self.actual.codes != UNKNOWN)

    @functools.cached_property
    def _totals(self) -> Floats:
        return self.confusion.sum(axis=1)

    @functools.cached_property
    def _errors(self) -> tuple[float, float]:
        gaps = self.probabilities.copy()
        gaps[np.arange(len(gaps)), self.actual.codes] -= 1
        return float((self._weights @ np.abs(gaps)).sum()), float((self._weights @ (gaps * gaps)).sum())

    def __str__(self) -> str:
        return summary_of(self)

    def __repr__(self) -> str:
        return f"<Evaluation of {len(self.actual):,} rows: accuracy {self.accuracy:.4f}, kappa {self.kappa:.4f}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def _prior_errors(training_totals: Floats, test_totals: Floats) -> tuple[float, float]:
    """The summed absolute and squared errors of ZeroR, from each class's weight in the two sets."""
    prior = laplace_shares(training_totals)
    return float(test_totals @ (2 * (1 - prior))), float(test_totals @ (prior @ prior - 2 * prior + 1))


def _ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else np.nan
