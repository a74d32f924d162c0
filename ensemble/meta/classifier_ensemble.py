"""What an ensemble adds when it predicts classes: probabilities, scores and margins."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ensemble.base.classifier import Classifier, Contributions
from ensemble.base.estimator import configurable, learned
from ensemble.core.arrays import Floats, Ints
from ensemble.core.scores import leads
from ensemble.data.labels import UNKNOWN, Labels, as_labels, check_length
from ensemble.data.table import Table
from ensemble.data.target import ClassTarget
from ensemble.meta.ensemble import Ensemble


class HardRow(NamedTuple):
    row: int
    actual: Any
    predicted: Any
    margin: float


def hardest(margins: Floats, actual: Labels, predict: Callable[[Ints], Any], rows: Ints, count: int) -> list[HardRow]:
    """The rows of lowest margin. Those whose margin is NaN are left out. `predict` takes positions in `margins`."""
    lowest = np.argsort(margins, kind="stable")[: min(count, np.count_nonzero(~np.isnan(margins)))]
    columns = rows[lowest], actual.take(lowest), predict(lowest), margins[lowest]
    return list(map(HardRow, *(column.tolist() for column in columns), strict=True))


@configurable
class ClassifierEnsemble(Classifier, Ensemble, native=True):
    target_: ClassTarget = learned()

    def probabilities(self, X: Table) -> Floats:
        return Ensemble.raw_predict(self, X)

    def decision_function(self, X: Any) -> Floats:
        """Each class's summed votes, [row, class]. With two classes, the second's lead over the first, [row]."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def scores(self, X: Any) -> Floats:
        """Each class's summed votes, [row, class]."""
        with self._threads():
            scores = self.combiner_.scores(self.conform(X))
        return self.target_.in_sorted_order(scores)

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """What `predict_proba` gives with one member, with two, and so on."""
        stages = self._stages(self.conform(X))
        return (self.target_.in_sorted_order(combiner.raw_outputs(scores)) for combiner, scores in stages)

    def margins(self, X: Any, y: Any) -> Floats:
        """The true class's lead over its best rival, from −1 to 1 (Schapire et al., 1998). NaN if it is unknown."""
        scores, labels = self.scores(X), as_labels(y)
        check_length(labels, len(scores))
        actual = labels.codes_in(self.classes_)
        widest = np.abs(self.combiner_.weights).sum() * self.combiner_.voting.widest_lead
        return np.where(actual == UNKNOWN, np.nan, np.clip(leads(scores, actual) / widest, -1, 1))

    def hardest_rows(self, X: Any, y: Any, count: int = 10) -> list[HardRow]:
        """The rows of lowest margin, which boosting weighs most: likely outliers or wrong labels."""
        table, labels = self.conform(X), as_labels(y)
        margins, rows = self.margins(table, labels), np.arange(len(table))
        return hardest(margins, labels, lambda lowest: self.predict(table.take(lowest)), rows, count)

    def contributions(self, X: Any) -> Contributions:
        """Each column's part in each row's `scores`, for an ensemble of stumps or trees."""
        with self._threads():
            return self.combiner_.contributions(self.conform(X)).sorted_for(self)
