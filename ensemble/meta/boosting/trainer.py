"""Training a round's member under given weights. The filter and resampling happen here, unseen by the algorithm."""

from typing import Any

import numpy as np

from ensemble.base.model import Fitted, Model
from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError
from ensemble.core.random import AliasTable, JavaRandom
from ensemble.data.dataset import Dataset
from ensemble.meta.boosting.stage import Member, checked_weight
from ensemble.meta.boosting.weight_filter import heaviest
from ensemble.meta.boosting.weight_update import weigh_mistakes
from ensemble.meta.combiner import Voting


class Trainer:
    """`X` has the training rows, and `y` each one's position in `classes`."""

    def __init__(
        self,
        learner: Model,
        data: Dataset,
        voting: Voting,
        *,
        resamples: bool,
        threshold: float,
        seed: int | None,
        checks: bool,
    ) -> None:
        self.X, self.y, self.classes = data.X, data.y.codes.view(), data.y.classes
        self.y.flags.writeable = False
        self.has_rows = np.sign(data.y.class_weights(data.weights))
        """1 or 0 for each class."""
        self.sampler, self._seeds = JavaRandom(seed), JavaRandom(seed)
        self._factory, self._labels, self._voting = learner.factory(data.X), data.y, voting
        self._resamples, self._threshold, self._checks = resamples, threshold, checks

    def begin_round(self) -> None:
        self._seed, self.draws = self._seeds.next_int(), 0
        self._random: np.random.Generator | None = None

    @property
    def random(self) -> np.random.Generator:
        """For an algorithm's own random choices. The booster's seed and the round fix it."""
        self._random = self._random or np.random.default_rng(self._seed % 2**32)
        return self._random

    @property
    def used_chance(self) -> bool:
        """Whether another try at this round could give another member."""
        return self.draws > 0 or self._random is not None

    def fit(self, weight: Floats, rows: Any = None) -> Member:
        """Train a member under the weights, and measure its error on all rows.

        `rows` limits its training to some: a mask, or positions, of which one that repeats counts as often.
        """
        if self._checks:
            weight = checked_weight(weight, "The weights given to `trainer.fit`", len(self.y))
        trained_under = weight if rows is None else self._among(rows, weight)
        if self._threshold < 100:
            trained_under = heaviest(trained_under, self._threshold)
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

    def _among(self, rows: Any, weight: Floats) -> Floats:
        try:
            weight = weight * np.bincount(np.arange(len(weight))[np.asarray(rows)], minlength=len(weight))
        except (IndexError, ValueError) as error:
            raise InputError(f"`rows` must be positions among the {len(weight):,} rows, or a mask: {error}") from None
        if not weight.any():
            raise InputError("`rows` leaves `trainer.fit` no row that has any weight.")
        return weight
