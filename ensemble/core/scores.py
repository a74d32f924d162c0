"""From scores, [row, class], to classes and probabilities."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.ties import first_best
from ensemble.jit.decorators import kernel

_ROWS_IN_CACHE = 4096


def most_probable(scores: Floats) -> Ints:
    """The first class in each row that ties with the best."""
    codes = np.empty(len(scores), np.int32)
    _find_most_probable(np.require(scores, np.float64, ["C", "W"]), codes)
    return codes


@kernel
def _find_most_probable(scores: Floats, codes: Ints) -> None:
    for row in range(len(scores)):
        codes[row] = first_best(scores[row])


def best_rivals(scores: Floats, codes: Ints) -> Ints:
    """In each row, the class that scores highest after the given one is set aside."""
    others = scores.copy()
    others[np.arange(len(scores)), codes] = -np.inf
    return others.argmax(axis=1)


def softmax(scores: Floats) -> Floats:
    probabilities = np.empty(scores.shape)
    for start in range(0, len(scores), _ROWS_IN_CACHE):
        odds = scores[start : start + _ROWS_IN_CACHE].T.copy()  # NumPy is slow along a short last axis.
        odds -= odds.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        if len(odds) == 2:
            probabilities[start : start + _ROWS_IN_CACHE, 0], probabilities[start : start + _ROWS_IN_CACHE, 1] = odds
        else:
            probabilities[start : start + _ROWS_IN_CACHE] = odds.T
    return probabilities


def as_shares(amounts: Floats) -> Floats:
    """Scale to a sum of 1, unless all are 0."""
    return amounts / (amounts.sum() or 1)


def laplace_shares(counts: Floats) -> Floats:
    """With 1 added to each, as Weka's ZeroR does."""
    return as_shares(counts + 1)


def leads(scores: Floats, codes: Ints) -> Floats:
    """How far the given class is ahead of its best rival, in each row."""
    rows = np.arange(len(scores))
    return scores[rows, codes] - (scores[rows, best_rivals(scores, codes)] if scores.shape[1] > 1 else 0)
