"""Training a round's member under given weights. The filter and resampling happen here, unseen by the algorithm."""

import numpy as np

from ensemble.base.model import Fitted, Model
from ensemble.core.arrays import Floats
from ensemble.core.random import AliasTable, JavaRandom
from ensemble.data.dataset import Dataset
from ensemble.meta.boosting.stage import Member
from ensemble.meta.boosting.weight_filter import heaviest
from ensemble.meta.boosting.weight_update import weigh_mistakes
from ensemble.meta.combiner import Voting


class Trainer:
    def __init__(
        self, learner: Model, data: Dataset, voting: Voting, resamples: bool, threshold: float, seed: int | None
    ) -> None:
        self.X, self.y, self.classes = data.X, data.y.codes.copy(), data.y.classes
        self.has_rows = np.sign(data.y.class_weights(data.weights))
        """1 or 0 for each class."""
        self.sampler, self._seeds = JavaRandom(seed), JavaRandom(seed)
        self._factory, self._labels, self._voting = learner.factory(data.X), data.y, voting
        self._resamples, self._threshold = resamples, threshold

    def begin_round(self) -> None:
        self._seed, self.draws = self._seeds.next_int(), 0

    def fit(self, weight: Floats) -> Member:
        """Train a member under the weights, and measure its error on all rows."""
        trained_under = heaviest(weight, self._threshold) if self._threshold < 100 else weight
        n_rows = len(weight) if trained_under is weight else int(np.count_nonzero(trained_under > 0))
        if self._resamples:
            sample, self.draws = AliasTable.of(trained_under).draw(n_rows, self.sampler), self.draws + 1
            fitted = self._factory.fit(self.X.take(sample), self._labels.take(sample), None, self._seed, self.X)
        else:
            fitted = self._factory.fit(self.X, self._labels, trained_under, self._seed, self.X)
        return self.assess(fitted, weight, n_rows)

    def assess(self, fitted: Fitted, weight: Floats, n_rows: int) -> Member:
        outputs, wrong = self._voting.outputs(fitted.model, self.X, fitted.leaves), np.empty(len(weight), np.bool_)
        error = weigh_mistakes(weight, self._labels.codes, outputs.group, outputs.prediction, wrong)
        return Member(fitted.model, error, wrong, outputs, n_rows)
