"""Noticing that boosting has done harm."""

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.ties import TIE
from ensemble.data.dataset import Dataset
from ensemble.learners.classifier import most_probable
from ensemble.meta.committee import Committee
from ensemble.meta.members import predicted_codes

_ROWS_SCREENED = (1_000, 8_000, 64_000)
"""A clear gain on so many rows spares predicting them all."""
_STANDARD_ERRORS = 4


def setback(booster: str, committee: Committee, training: Dataset, learning_rate: float) -> str | None:
    """A warning, if the committee's training error is above its first member's."""
    if len(committee.members) < 2:
        return None
    for size in (size for size in _ROWS_SCREENED if 4 * size < len(training)):
        first, together = _losses(committee, training.take(slice(None, None, len(training) // size | 1)))
        if (first - together).sum() > _STANDARD_ERRORS * np.linalg.norm(first - together):
            return None
    first_error, error = (float(losses.sum() / training.weights.sum()) for losses in _losses(committee, training))
    if error <= first_error + TIE:
        return None
    cure = "a learning_rate of at most 1" if learning_rate > 1 else "more rounds, or another base learner"
    return (
        f"{booster} ended worse than its first member: it gets {error:.2%} of the training weight wrong, "
        f"and that member alone {first_error:.2%}. Use {cure}."
    )


def _losses(committee: Committee, data: Dataset) -> tuple[Floats, Floats]:
    first = predicted_codes(committee.members[0], data.X, committee.classes)
    together = most_probable(committee.scores(data.X))
    return data.weights * (first != data.y.codes), data.weights * (together != data.y.codes)
