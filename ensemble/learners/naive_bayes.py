"""Naive Bayes with Weka's estimators (John and Langley, 1995)."""

from typing import Any

import numpy as np

from ensemble.base.classifier import Classifier, Contributions
from ensemble.base.estimator import configurable, learned
from ensemble.core.arrays import Floats, Ints
from ensemble.core.scores import laplace_shares, most_probable, softmax
from ensemble.core.text import aligned
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.schema import Schema
from ensemble.data.table import Table
from ensemble.jit.threads import spread, spread_rows, threads_for
from ensemble.learners.bayes.factors import Buffers, Factors, sum_log_factors
from ensemble.learners.bayes.rounding import Rounding, rounding_of
from ensemble.learners.bayes.sums import BLOCK, FEW_CLASSES, sum_columns

_LEAST_DEVIATION = 1 / 6
"""In steps: three deviations either way then span one step."""
_WIDEST_STEP = 1e12
"""Dividing by the step cancels among the classes, except at the floor. A vast one would put every class on it."""
_LABELS_SHOWN = 20


@configurable
class NaiveBayes(Classifier, native=True):
    """A normal distribution for each numeric column, and counts with 1 added for each nominal one."""

    class_prior_: Floats = learned()
    rounding_: Rounding = learned()
    factors_: Factors = learned()

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        data = Dataset(X, y, weight).weighted()
        X, y, weight = data.X, data.y, data.weights
        self.class_prior_ = laplace_shares(y.class_weights(weight))
        self.rounding_ = X.cached(rounding_of)
        steps, label_start, exponent = self.rounding_.steps(X), X.schema.label_start, X.shared(_exponents)
        moments, counts = np.zeros((3, len(steps), len(y.classes))), np.zeros((len(y.classes), label_start[-1]))
        parts = threads_for(steps.size)

        def sum_part(part: int) -> None:
            first, end = len(steps) * part // parts, len(steps) * (part + 1) // parts
            by_class = np.empty((len(y.classes) if len(y.classes) <= FEW_CLASSES else 0, min(len(y), BLOCK)))
            sum_columns(steps, first, end, y.codes, weight, label_start, by_class, moments, counts)

        spread(sum_part, parts, parts)
        log_precision = np.log(np.clip(self.rounding_.precision, 1 / _WIDEST_STEP, _WIDEST_STEP))
        log_share = _log_shares(counts, label_start)
        self.factors_ = Factors(*_normals(moments), log_precision, exponent, label_start, log_share)

    def probabilities(self, X: Table) -> Floats:
        return softmax(self._log_joint(X))

    def predict_coded(self, X: Table) -> Ints:
        return most_probable(self._log_joint(X))

    def contributions(self, X: Any) -> Contributions:
        """Each column's part in each row's log-probabilities, relative to the mean over the classes."""
        table = self.conform(X)
        by_column = np.empty((*table.shape, self.target_.n_outputs))
        for column in range(table.shape[1]):
            scores = self._sum_log_factors(table, column, column + 1, np.zeros(self.target_.n_outputs))
            by_column[:, column] = scores - scores.mean(axis=1, keepdims=True)
        return Contributions(np.log(self.class_prior_), by_column).sorted_for(self)

    def _log_joint(self, X: Table) -> Floats:
        return self._sum_log_factors(X, 0, X.shape[1], np.log(self.class_prior_))

    def _sum_log_factors(self, X: Table, first: int, end: int, base: Floats) -> Floats:
        steps, n_classes, scores = self.rounding_.steps(X), len(base), np.empty((len(X), len(base)))

        def add(run: slice) -> None:
            sum_log_factors(
                self.factors_, steps, first, end, run.start, base, Buffers.fitting(*X.shape, n_classes), scores[run]
            )

        spread_rows(add, len(X), (end - first) * n_classes // 2)
        return scores

    def describe(self) -> str:
        factors, (precision, origin) = self.factors_, (self.rounding_.precision, self.rounding_.origin)
        rows = [["", *self.target_.classes], ["prior", *(f"{share:.3f}" for share in self.class_prior_)]]
        for at, column in enumerate(self.schema_.columns):
            if column.labels is None:
                means, deviations = (
                    (factors.mean[at] + origin[at]) * precision[at],
                    factors.deviation[at] * precision[at],
                )
                rows.append([column.name, *(f"{m:.5g} ± {d:.3g}" for m, d in zip(means, deviations, strict=True))])
            for code, label in enumerate((column.labels or ())[:_LABELS_SHOWN], factors.label_start[at]):
                rows.append([f"{column.name} = {label}", *(f"{p:.3f}" for p in np.exp(factors.log_share[:, code]))])
            if (more := len(column.labels or ()) - _LABELS_SHOWN) > 0:
                rows.append([f"{column.name}: {more:,} more labels", *[""] * self.target_.n_outputs])
        return aligned(rows)


def _exponents(values: Floats, schema: Schema) -> Floats:
    return np.array([column.weight for column in schema.columns], dtype=np.float64)


def _normals(moments: Floats) -> tuple[Floats, Floats]:
    """The mean and deviation of each class. One that has no values takes those of all classes pooled."""
    if not moments[0].all():
        moments = np.where(moments[0] > 0, moments, moments.sum(axis=2, keepdims=True))
    mean, mean_square = moments[1:] / np.maximum(moments[0], 5e-324)
    return mean, np.sqrt(np.maximum(mean_square - mean * mean, _LEAST_DEVIATION**2))


def _log_shares(counts: Floats, label_start: Ints) -> Floats:
    if not counts.size:
        return counts
    sizes = np.diff(label_start)
    totals = np.add.reduceat(counts + 1, label_start[:-1][sizes > 0], axis=1)
    return np.ascontiguousarray(np.log((counts + 1) / np.repeat(totals, sizes[sizes > 0], axis=1)))
