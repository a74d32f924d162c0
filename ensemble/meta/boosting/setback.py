"""Noticing that boosting has done harm."""

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.scores import most_probable
from ensemble.core.ties import TIE
from ensemble.data.dataset import Dataset
from ensemble.meta.combiner import Combiner

_ROWS_SCREENED = (1_000, 8_000, 64_000)
"""A clear gain on so many rows spares predicting them all."""
_STANDARD_ERRORS = 4


def setback(booster: str, combiner: Combiner, training: Dataset, learning_rate: float) -> str | None:
    """A warning, if the ensemble's training error is above its first member's."""
    if len(combiner.members) < 2:
        return None
    for size in (size for size in _ROWS_SCREENED if 4 * size < len(training)):
        first, together = _losses(combiner, training.take(slice(None, None, len(training) // size | 1)))
        if (first - together).sum() > _STANDARD_ERRORS * np.linalg.norm(first - together):
            return None
    first_error, error = (float(losses.sum() / training.weights.sum()) for losses in _losses(combiner, training))
    if error <= first_error + TIE:
        return None
    cure = "a learning_rate of at most 1" if learning_rate > 1 else "more rounds, or another base learner"
    return (
        f"{booster} ended worse than its first member: it gets {error:.2%} of the training weight wrong, "
        f"and that member alone {first_error:.2%}. Use {cure}."
    )


def _losses(combiner: Combiner, data: Dataset) -> tuple[Floats, Floats]:
    first = combiner.members[0].predict_coded(data.X)
    together = most_probable(combiner.scores(data.X))
    return data.weights * (first != data.y.codes), data.weights * (together != data.y.codes)
