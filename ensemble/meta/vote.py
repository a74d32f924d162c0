"""Combining different learners."""

import copy
from typing import Any, Literal, Self

import numpy as np

from ensemble.base.estimator import configurable, seed_parameter
from ensemble.base.protocol import BaseClassifier
from ensemble.base.training import train_on
from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError
from ensemble.core.parameters import parameter
from ensemble.core.random import independent_seeds
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.learners.decision_stump import DecisionStump
from ensemble.learners.decision_tree import DecisionTree
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.meta.bagging import voting_parameter
from ensemble.meta.classifier_ensemble import ClassifierEnsemble
from ensemble.meta.combiner import Combiner, Voting


@configurable
class Vote(ClassifierEnsemble, native=True):
    """Several learners, each trained on all the rows, with their answers averaged."""

    estimators: list[BaseClassifier] | None = parameter(
        None, "The learners; null for a stump, a tree and naive Bayes.", positional=True
    )
    voting: Literal["soft", "hard"] = voting_parameter()
    weights: list[float] | None = parameter(None, "The weight of each learner's vote; null for equal weights.", least=0)
    random_state: int | None = seed_parameter()

    def check_parameters(self) -> None:
        unnamed = copy.copy(self)
        if isinstance(self.estimators, list | tuple):
            unnamed.estimators = list(self._parts().values())
        super(Vote, unnamed).check_parameters()
        count = len(self._learners)
        if not count or count < len(self.estimators or ()):
            raise InputError("Vote needs `estimators`: a list of at least one model, with no name used twice.")
        if self.weights is not None and (len(self.weights) != count or not any(self.weights)):
            raise InputError(f"Vote needs one weight for each of its {count} estimators, not all 0.")

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        data, seeds = Dataset(X, y, weight), independent_seeds(self.random_state, len(self._learners))
        self.members_ = [train_on(learner, data, seed) for learner, seed in zip(self._learners, seeds, strict=True)]
        self.estimator_weights_ = np.array([1] * len(self.members_) if self.weights is None else self.weights, float)
        self._build_combiner()

    def combiner(self, size: int) -> Combiner:
        weights = self.estimator_weights_[:size] if self.estimator_weights_[:size].any() else np.ones(size)
        return Combiner(self.members_[:size], weights / weights.sum(), Voting(self.voting), exponential=False)

    def set_params(self, **params: Any) -> Self:
        if "estimators" in params:
            self.estimators = params.pop("estimators")
        if replaced := {name: params.pop(name) for name in self._parts() if name in params}:
            entries: Any = zip((self._parts() | replaced).items(), self.estimators or (), strict=True)
            self.estimators = [pair if isinstance(entry, tuple) else pair[1] for pair, entry in entries]
        return super().set_params(**params)

    @property
    def _learners(self) -> list[BaseClassifier]:
        return [DecisionStump(), DecisionTree(), NaiveBayes()] if self.estimators is None else [*self._parts().values()]

    def _parts(self) -> dict[str, Any]:
        """A learner is named by its position, unless it comes as scikit-learn's `(name, learner)` pair."""
        entries = self.estimators if isinstance(self.estimators, list | tuple) else ()
        return dict(
            entry if isinstance(entry, tuple) and len(entry) == 2 else (f"estimators_{position}", entry)
            for position, entry in enumerate(entries)
        )
