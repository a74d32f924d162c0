"""What boosters, bags and votes share: prediction, and the ways of seeing inside."""

import copy
import textwrap
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ensemble.base.classifier import Classifier, Contributions
from ensemble.base.estimator import Estimator, configurable, learned
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import InputError
from ensemble.core.parameters import parameter
from ensemble.core.scores import as_shares, best_rivals, most_probable
from ensemble.data.labels import UNKNOWN, as_labels, check_length
from ensemble.data.table import Table
from ensemble.meta.combiner import Combiner

MAX_MEMBERS = 1_000_000
_MEMBERS_SHOWN = 10
_LINES_SHOWN = 40


class HardRow(NamedTuple):
    row: int
    actual: Any
    predicted: Any
    margin: float


def size_parameter(default: int, doc: str, *, positional: bool = False) -> Any:
    return parameter(default, doc, least=1, most=MAX_MEMBERS, positional=positional)


@configurable
class Ensemble(Classifier):
    n_jobs: int | None = parameter(-1, "The most threads to use; -1 for all cores. It never changes a result.")

    estimators_: list[Any] = learned()
    estimator_weights_: Floats = learned()

    keeps_declared_order: ClassVar[bool] = True

    def combiner(self, size: int) -> Combiner:
        """How the first `size` members vote."""
        raise NotImplementedError

    @property
    def combiner_(self) -> Combiner:
        """How all the members vote."""
        self._require_fitted()
        return self._combiner

    def _build_combiner(self) -> Self:
        """Make `combiner_` anew from `estimators_` and `estimator_weights_`."""
        self._combiner = self.combiner(len(self.estimators_))
        return self

    def take_coded_arrays(self, coded: bool) -> None:
        super().take_coded_arrays(coded)
        for member in self.estimators_:
            if isinstance(member, Classifier):
                member.take_coded_arrays(coded)

    def check_parameters(self) -> None:
        super().check_parameters()
        for part in self._parts().values():
            if isinstance(part, Estimator):
                part.check_parameters()

    def probabilities(self, X: Table) -> Floats:
        return self.combiner_.probabilities(self.combiner_.scores(X))

    def class_codes(self, X: Table) -> Ints:
        return most_probable(self.combiner_.scores(X))

    def decision_function(self, X: Any) -> Floats:
        """Each class's summed votes, [row, class]. With two classes, the second's lead over the first, [row]."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def scores(self, X: Any) -> Floats:
        """Each class's summed votes, [row, class]."""
        with self._threads():
            return self.by_sorted_class(self.combiner_.scores(self.conform(X)))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """What `predict` gives with one member, with two, and so on."""
        return (self.coded_classes_[codes] for codes in self.staged_class_codes(self.conform(X)))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """What `predict_proba` gives with one member, with two, and so on."""
        stages = self._stages(self.conform(X))
        return (self.by_sorted_class(combiner.probabilities(scores)) for combiner, scores in stages)

    def staged_class_codes(self, X: Table) -> Iterator[Ints]:
        return (most_probable(scores) for _, scores in self._stages(X))

    def margins(self, X: Any, y: Any) -> Floats:
        """The true class's lead over its best rival, from −1 to 1 (Schapire et al., 1998). NaN if it is unknown."""
        scores, labels = self.scores(X), as_labels(y)
        check_length(labels, len(scores))
        rows, actual = np.arange(len(scores)), labels.codes_in(self.classes_)
        lead = scores[rows, actual] - (scores[rows, best_rivals(scores, actual)] if scores.shape[1] > 1 else 0)
        widest = self.combiner_.weights.sum() * self.combiner_.voting.widest_lead
        return np.where(actual == UNKNOWN, np.nan, np.clip(lead / widest, -1, 1))

    def hardest_rows(self, X: Any, y: Any, count: int = 10) -> list[HardRow]:
        """The rows of lowest margin, which boosting weighs most: likely outliers or wrong labels."""
        table, labels = self.conform(X), as_labels(y)
        margins = self.margins(table, labels)
        rows = np.argsort(margins, kind="stable")[: min(count, np.count_nonzero(~np.isnan(margins)))]
        found = (
            rows.tolist(),
            labels.take(rows).tolist(),
            self.predict(table.take(rows)).tolist(),
            margins[rows].tolist(),
        )
        return list(map(HardRow, *found))

    def contributions(self, X: Any) -> Contributions:
        """Each column's part in each row's `scores`, for an ensemble of stumps or trees."""
        with self._threads():
            return self.combiner_.contributions(self.conform(X)).sorted_for(self)

    @property
    def feature_importances_(self) -> Floats:
        """The members' importances, weighted by their votes."""
        combiner = self.combiner_
        pairs = zip(combiner.members, combiner.weights, strict=True)
        return as_shares(np.sum([weight * member.feature_importances_ for member, weight in pairs], axis=0))

    def truncated(self, n_estimators: int) -> Self:
        """The model that a fit with fewer members would have given."""
        self._require_fitted()
        if not hasattr(self, "n_estimators"):
            raise InputError(f"A {type(self).__name__} cannot be truncated. Fit one with fewer estimators.")
        shorter = copy.copy(self).set_params(n_estimators=n_estimators)
        shorter.check_parameters()
        shorter.estimators_ = self.estimators_[:n_estimators]
        shorter.estimator_weights_ = self.estimator_weights_[:n_estimators]
        return shorter._build_combiner()

    def describe(self) -> str:
        parts = []
        for number, (member, weight) in enumerate(
            zip(self.estimators_[:_MEMBERS_SHOWN], self.estimator_weights_, strict=False), 1
        ):
            lines = (member.describe() if isinstance(member, Classifier) else repr(member)).splitlines()
            more = [f"... {len(lines) - _LINES_SHOWN:,} more lines"] if len(lines) > _LINES_SHOWN else []
            body = textwrap.indent("\n".join(lines[:_LINES_SHOWN] + more), "    ")
            parts.append(f"Member {number}, vote {weight:.4g}\n{body}")
        if (more_members := len(self.estimators_) - _MEMBERS_SHOWN) > 0:
            parts.append(f"... and {more_members:,} more members, in `estimators_`")
        return "\n".join(parts)

    def _stages(self, X: Table) -> Iterator[tuple[Combiner, Floats]]:
        first = self.combiner(1)  # A booster's lone member votes in its own way.
        for position, scores in enumerate(self.combiner_.running_scores(X)):
            yield (self.combiner_, scores) if position else (first, first.scores(X))
