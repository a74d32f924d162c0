"""Models side by side on one metric, each tested against the baseline."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from attrs import frozen

from ensemble.core.arrays import Floats
from ensemble.evaluation.metrics import Metric
from ensemble.evaluation.significance import Friedman, corrected_t_test, friedman_test, ranks_of
from ensemble.experiment.config.experiment import MEASURES
from ensemble.experiment.run.tasks import Outcome

Verdict = Literal["win", "tie", "loss"]


class Cell(NamedTuple):
    mean: float
    deviation: float
    folds: int
    """Those on which the metric is defined."""
    failures: int
    p_value: float
    verdict: Verdict | None
    """Against the baseline. None for the baseline itself, and where there are too few folds to test."""


@frozen(slots=False, eq=False, repr=False)
class Comparison:
    metric: str
    baseline: str
    alpha: float
    datasets: list[str]
    models: list[str]
    outcomes: Mapping[tuple[str, str], Sequence[Outcome]]

    @property
    def measure(self) -> Metric:
        return MEASURES[self.metric]

    def scores(self, dataset: str, model: str) -> Floats:
        """One for each fold; NaN where it failed or the metric is undefined."""
        return np.array([outcome.scores.get(self.metric, np.nan) for outcome in self.outcomes[dataset, model]])

    @functools.cached_property
    def cells(self) -> dict[tuple[str, str], Cell]:
        """By data set and model."""
        return {(dataset, model): self._cell(dataset, model) for dataset in self.datasets for model in self.models}

    def best(self, dataset: str) -> float | None:
        """The best mean of any model that finished every fold."""
        cells = [self.cells[dataset, model] for model in self.models]
        means = [cell.mean for cell in cells if cell.folds and not cell.failures]
        return (max if self.measure.higher_is_better else min)(means, default=None)

    def record(self, model: str) -> tuple[int, int, int]:
        """Wins, ties and losses against the baseline."""
        verdicts = [self.cells[dataset, model].verdict for dataset in self.datasets]
        return verdicts.count("win"), verdicts.count("tie"), verdicts.count("loss")

    @functools.cached_property
    def complete_means(self) -> Floats:
        """[data set, model], for the data sets on which every model has a score."""
        means = np.array([[self.cells[dataset, model].mean for model in self.models] for dataset in self.datasets])
        return means[~np.isnan(means).any(axis=1)]

    @functools.cached_property
    def mean_ranks(self) -> dict[str, float]:
        """1 is best. Empty unless two models can be compared on two data sets."""
        return (
            dict(zip(self.models, self._ranks.mean(axis=0).tolist(), strict=True)) if min(self._ranks.shape) > 1 else {}
        )

    @property
    def friedman(self) -> Friedman | None:
        return friedman_test(self._ranks) if self.mean_ranks else None

    @functools.cached_property
    def _ranks(self) -> Floats:
        means = self.complete_means * (1 if self.measure.higher_is_better else -1)
        return np.array([ranks_of(row[None])[0] for row in means]).reshape(means.shape)

    def _cell(self, dataset: str, model: str) -> Cell:
        outcomes, scores = self.outcomes[dataset, model], self.scores(dataset, model)
        defined, failures = scores[~np.isnan(scores)], sum(outcome.failure is not None for outcome in outcomes)
        mean = float(defined.mean()) if len(defined) else math.nan
        deviation = float(defined.std(ddof=1)) if len(defined) > 1 else math.nan
        differences = scores - self.scores(dataset, self.baseline)
        differences = differences[~np.isnan(differences)]
        if model == self.baseline or len(differences) < 2:
            return Cell(mean, deviation, len(defined), failures, math.nan, None)
        test_to_train = sum(outcome.test_rows for outcome in outcomes) / sum(outcome.train_rows for outcome in outcomes)
        p_value, better = (
            corrected_t_test(differences, test_to_train),
            (differences.mean() > 0) == self.measure.higher_is_better,
        )
        return Cell(
            mean,
            deviation,
            len(defined),
            failures,
            p_value,
            "tie" if p_value > self.alpha else "win" if better else "loss",
        )
