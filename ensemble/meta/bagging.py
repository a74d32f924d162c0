"""Bagging (Breiman, 1996)."""

from typing import Any, Literal, Self

import numpy as np

from ensemble.base.adapter import adapt
from ensemble.base.estimator import configurable, learned, seed_parameter
from ensemble.base.model import Model
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Floats, Ints
from ensemble.core.parameters import parameter
from ensemble.core.random import AliasTable, JavaRandom, independent_seeds
from ensemble.core.text import counted
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.jit.threads import spread, threads_for
from ensemble.learners.decision_tree import DecisionTree
from ensemble.meta.classifier_ensemble import ClassifierEnsemble
from ensemble.meta.combiner import Combiner, Voting
from ensemble.meta.ensemble import Ensemble, size_parameter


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
    """`score` over the `oob_rows_` rows that some member left out; NaN if there are none."""
    oob_rows_: int = learned()

    @property
    def _learner(self) -> BaseClassifier:
        raise NotImplementedError

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        data = Dataset(X, y, weight).trainable()
        table, size = AliasTable.of(data.weights), max(1, round(len(data) * self.max_samples))
        factory, seeds = adapt(self._learner).factory(X), self._seeds()

        def bag(position: int) -> Ints:
            return table.draw(size, JavaRandom(seeds[position]))

        def train(position: int) -> Model:
            rows = bag(position)
            return factory.fit(data.X.take(rows), data.y.take(rows), None, seeds[position] + 1).model

        threads = threads_for(30 * size * X.shape[1]) if factory.learner.is_thread_safe else 1
        self.members_ = spread(train, self.n_estimators, threads)
        self.estimator_weights_ = np.ones(self.n_estimators)
        self._build_combiner()
        self._forget_out_of_bag()
        if self.oob_score:
            self._score_out_of_bag(data, map(bag, range(self.n_estimators)))

    def combiner(self, size: int) -> Combiner:
        weights = np.full(size, 1 / size)
        return Combiner(self.members_[:size], weights, Voting(self.voting), exponential=False)

    def truncated(self, n_estimators: int) -> Self:
        shorter = super().truncated(n_estimators)
        if n_estimators < len(self.members_):
            shorter._forget_out_of_bag()
        return shorter

    def describe(self) -> str:
        summary = f"{counted(len(self.members_), 'member')}, {self.voting} votes."
        if hasattr(self, "oob_score_"):
            score, rows = f"{self.oob_score_:.2%}" if self.oob_rows_ else "undefined", counted(self.oob_rows_, "row")
            summary += f" Out-of-bag {self.target_.default_metric} {score}, over the {rows} with a vote."
        return f"{summary}\n{super().describe()}"

    def _seeds(self) -> list[int]:
        return independent_seeds(self.random_state, self.n_estimators)

    def _score_out_of_bag(self, data: Dataset, bags: Any) -> None:
        scores = np.zeros((len(data), self.target_.n_outputs))
        for member, rows in zip(self.members_, bags, strict=True):
            if len(left_out := np.flatnonzero(np.bincount(rows, minlength=len(data)) == 0)):
                outputs = Voting(self.voting).outputs(member, data.X.take(left_out))
                scores[left_out] += outputs.votes[outputs.group]
        voted = scores.any(axis=1)
        self.oob_rows_ = int(voted.sum())
        self.oob_score_ = self.target_.score(data.y, self.target_.best(scores), data.weights * voted)

    def _forget_out_of_bag(self) -> None:
        vars(self).pop("oob_score_", None)
        vars(self).pop("oob_rows_", None)


@configurable
class Bagging(Bagged, ClassifierEnsemble, native=True):
    """The average of one learner over bootstrap samples."""

    estimator: BaseClassifier | None = parameter(None, "The base learner; null for an unlimited tree.", positional=True)

    @property
    def _learner(self) -> BaseClassifier:
        return DecisionTree(max_depth=None) if self.estimator is None else self.estimator

    def _parts(self) -> dict[str, Any]:
        return {"estimator": self.estimator}
