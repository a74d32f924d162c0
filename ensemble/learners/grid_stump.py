"""The textbook stump (Harrington, 2012). It uses public names alone, so it doubles as an example of a plug-in."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.base.estimator import configurable, learned
from ensemble.core.arrays import Flags, Floats
from ensemble.core.errors import InputError
from ensemble.core.parameters import parameter
from ensemble.core.text import printable
from ensemble.core.ties import TIE
from ensemble.data.labels import Labels
from ensemble.data.table import Table


@configurable
class GridStump(Classifier, native=True):
    """The two-class stump of least weighted error, among evenly spaced thresholds."""

    steps: int = parameter(
        10, "The equal parts that a column's range is cut into.", least=1, most=10_000, positional=True
    )

    column_: int = learned()
    threshold_: float = learned()
    """For a nominal column, the position of the label that is set against the rest."""
    branch_classes_: list[int] = learned()
    """The class of values that pass the test, of those that fail it, and of missing ones."""

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        present = weight > 0
        seen = np.unique(y.codes[present]).tolist()
        if len(seen) > 2:
            raise InputError(
                f"Only binary classification is supported by GridStump, not {len(seen)} classes. Use a stump."
            )
        first, second = seen[0], seen[-1]
        # A row counts +w for the second class and −w for the first, so a branch's sum tells which of them it favours.
        signed = (np.where(y.codes == first, -weight, weight) / weight.sum())[present]
        self.column_, self.threshold_ = 0, np.inf
        self.branch_classes_ = [second if signed.sum() > TIE else first] * 3
        least_error = np.inf
        for column in range(X.shape[1]):
            values = X.column(column)[present]
            missing = np.isnan(values)
            of_missing, of_known = signed[missing].sum(), signed[~missing].sum()
            if_missing = second if (of_missing if missing.any() else of_known) > TIE else first
            for threshold in self._thresholds(column, values[~missing]):
                of_passing = float(signed @ self._passes(column, values, threshold))
                for sign, passing, failing in ((-1, first, second), (1, second, first)):
                    error = (1 - sign * (2 * of_passing - of_known) - abs(of_missing)) / 2
                    if error < least_error - TIE:
                        least_error, self.column_, self.threshold_ = error, column, threshold
                        self.branch_classes_ = [passing, failing, if_missing]

    def probabilities(self, X: Table) -> Floats:
        values = X.column(self.column_) if X.shape[1] else np.full(len(X), np.nan)
        branch = np.where(np.isnan(values), 2, ~self._passes(self.column_, values, self.threshold_))
        return np.eye(self.target_.n_outputs)[self.branch_classes_][branch]

    def describe(self) -> str:
        passing, failing, missing = self.target_.classes[self.branch_classes_]
        if self.threshold_ == np.inf:
            return printable(f"always {passing}")
        column = self.schema_.columns[self.column_]
        test = f"= {column.labels[int(self.threshold_)]}" if column.labels else f"<= {self.threshold_:.10g}"
        return printable(f"{column.name} {test}: {passing}, else {failing} ({missing} if missing)")

    def _thresholds(self, column: int, values: Floats) -> Iterator[float]:
        if column in self.schema_.nominal:
            yield from np.unique(values).tolist()
        elif len(finite := values[np.isfinite(values)]):
            low, high = float(finite.min()), float(finite.max())
            step = (high - low) / self.steps if high - low < np.inf else high / self.steps - low / self.steps
            yield from (low + j * step for j in range(-1, self.steps + 1))

    def _passes(self, column: int, values: Floats, threshold: float) -> Flags:
        return values == threshold if column in self.schema_.nominal else values <= threshold

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
