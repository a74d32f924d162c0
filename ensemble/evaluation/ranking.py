"""How well probabilities rank each class's rows above the others: ROC and precision-recall."""

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints


def ranking_areas(probabilities: Floats, actual: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Each class's ROC area, with ties counting half, and its average precision."""
    roc, prc = np.full((2, probabilities.shape[1]), np.nan)
    for k in np.unique(actual[weights > 0]):
        hits, false_alarms = _totals_from_the_top(probabilities[:, k], actual == k, weights)
        gains, called = (hits[1:] - hits[:-1]) / hits[-1], hits[1:] + false_alarms[1:]
        prc[k] = gains @ (hits[1:] / np.where(called > 0, called, 1))
        if false_alarms[-1] > 0:
            roc[k] = gains @ (1 - (false_alarms[1:] + false_alarms[:-1]) / (2 * false_alarms[-1]))
    return roc, prc


def roc_curve(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The false and the true positive rate at each distinct score, from the highest down."""
    hits, false_alarms = _totals_from_the_top(scores, positive, weights)
    return false_alarms / (false_alarms[-1] or np.nan), hits / (hits[-1] or np.nan)


def _totals_from_the_top(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The positive and the negative weight at or above each distinct score, after a leading 0."""
    order = np.argsort(-scores)
    totals = np.zeros((2, len(order) + 1))
    totals[0, 1:], totals[1, 1:] = (weights * positive)[order].cumsum(), (weights * ~positive)[order].cumsum()
    descending, ends = scores[order], np.ones(len(order) + 1, dtype=bool)
    ends[1:-1] = descending[1:] != descending[:-1]
    return totals[0][ends], totals[1][ends]
