"""Bagging (Breiman, 1996)."""

from typing import Any, Literal, Self

import numpy as np

from ensemble.base.estimator import configurable, learned, seed_parameter
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Floats, Ints
from ensemble.core.parameters import parameter
from ensemble.core.random import AliasTable, JavaRandom, independent_seeds
from ensemble.core.scores import most_probable
from ensemble.core.text import counted
from ensemble.data.dataset import Dataset
from ensemble.data.index import build_index
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.jit.threads import spread, threads_for
from ensemble.learners.decision_tree import DecisionTree
from ensemble.meta.combiner import Combiner, Voting
from ensemble.meta.ensemble import Ensemble, size_parameter
from ensemble.meta.members import is_built_in, is_tree, train


def voting_parameter() -> Any:
    return parameter("soft", "soft averages the members' probabilities; hard counts their predictions.")


@configurable
class Bagged(Ensemble):
    """Members trained on bootstrap samples, drawn under the rows' weights."""

    n_estimators: int = size_parameter(10, "The number of members.")
    max_samples: float = parameter(1.0, "The size of a bag, as a share of the rows.", above=0, most=1)
    voting: Literal["soft", "hard"] = voting_parameter()
    oob_score: bool = parameter(False, "Score each row by the members that never drew it, in oob_score_.")
    random_state: int | None = seed_parameter()

    oob_score_: float = learned()
    """The weighted accuracy over the `oob_rows_` rows that some member left out; NaN if there are none."""
    oob_rows_: int = learned()

    @property
    def _learner(self) -> BaseClassifier:
        raise NotImplementedError

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        data = Dataset(X, y, weight).trainable()
        table, size = AliasTable.of(data.weights), max(1, round(len(data) * self.max_samples))
        learner, seeds = self._learner, self._seeds()

        def bag(position: int) -> Ints:
            return table.draw(size, JavaRandom(seeds[position]))

        def grow(position: int) -> Any:
            rows = bag(position)
            return train(learner, data.X.take(rows), data.y.take(rows), None, seeds[position] + 1)

        if is_tree(learner):
            X.shared(build_index)  # Now, while all threads are free to help.
        threads = threads_for(30 * size * X.shape[1]) if is_built_in(learner) else 1
        self.estimators_ = spread(grow, self.n_estimators, threads)
        self.estimator_weights_ = np.ones(self.n_estimators)
        self._build_combiner()
        self._forget_out_of_bag()
        if self.oob_score:
            self._score_out_of_bag(data, map(bag, range(self.n_estimators)))

    def combiner(self, size: int) -> Combiner:
        weights = np.full(size, 1 / size)
        return Combiner(self.estimators_[:size], weights, self.coded_classes_, Voting(self.voting), exponential=False)

    def truncated(self, n_estimators: int) -> Self:
        shorter = super().truncated(n_estimators)
        if n_estimators < len(self.estimators_):
            shorter._forget_out_of_bag()
        return shorter

    def describe(self) -> str:
        summary = f"{counted(len(self.estimators_), 'member')}, {self.voting} votes."
        if hasattr(self, "oob_score_"):
            accuracy = f"{self.oob_score_:.2%}" if self.oob_rows_ else "undefined"
            summary += f" Out-of-bag accuracy {accuracy}, over the {counted(self.oob_rows_, 'row')} with a vote."
        return f"{summary}\n{super().describe()}"

    def _seeds(self) -> list[int]:
        return independent_seeds(self.random_state, self.n_estimators)

    def _score_out_of_bag(self, data: Dataset, bags: Any) -> None:
        scores = np.zeros((len(data), len(self.coded_classes_)))
        for member, rows in zip(self.estimators_, bags, strict=True):
            if len(left_out := np.flatnonzero(np.bincount(rows, minlength=len(data)) == 0)):
                outputs = Voting(self.voting).outputs(member, data.X.take(left_out), self.coded_classes_)
                scores[left_out] += outputs.votes[outputs.group]
        voted = scores.any(axis=1)
        right = most_probable(scores[voted]) == data.y.codes[voted]
        self.oob_rows_ = int(voted.sum())
        self.oob_score_ = float(np.average(right, weights=data.weights[voted])) if self.oob_rows_ else np.nan

    def _forget_out_of_bag(self) -> None:
        vars(self).pop("oob_score_", None)
        vars(self).pop("oob_rows_", None)


@configurable
class Bagging(Bagged):
    """The average of one learner over bootstrap samples."""

    estimator: BaseClassifier | None = parameter(None, "The base learner; null for an unlimited tree.", positional=True)

    @property
    def _learner(self) -> BaseClassifier:
        return DecisionTree(max_depth=None) if self.estimator is None else self.estimator

    def _parts(self) -> dict[str, Any]:
        return {"estimator": self.estimator}
