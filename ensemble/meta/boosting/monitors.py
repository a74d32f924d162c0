"""Watching the ensemble's running scores, for the stops that depend on them."""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.scores import most_probable, softmax
from ensemble.core.ties import TIE
from ensemble.data.dataset import Dataset

_LEAST_GAIN = 1e-4
"""A smaller fall in log loss is no improvement."""


class RunningScores:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.scores: Floats = np.zeros((len(data), len(data.y.classes)))
        self._least_error = self._least_loss = math.inf
        self.rounds_without_gain = 0

    @property
    def predicted(self) -> Ints:
        return most_probable(self.scores)

    @property
    def error(self) -> float:
        return self.data.target.error(self.data.y, self.predicted, self.data.weights)

    def note_progress(self) -> float:
        """Return the error. A round gains if it sets a new low in error, which moves in jumps, or in log loss."""
        error, loss = self.error, self.data.target.loss(self.data.y, softmax(self.scores), self.data.weights)
        gained = error < self._least_error - TIE or loss < self._least_loss - _LEAST_GAIN
        self.rounds_without_gain = 0 if gained else self.rounds_without_gain + 1
        if gained:
            self._least_error, self._least_loss = min(self._least_error, error), min(self._least_loss, loss)
        return error
