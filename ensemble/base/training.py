"""Training any learner on weighted rows."""

from typing import Any

import numpy as np

from ensemble.base.adapter import adapt
from ensemble.base.model import Model
from ensemble.core.random import AliasTable, JavaRandom
from ensemble.data.dataset import Dataset


def train_on(template: Any, data: Dataset, seed: int | None = None) -> Model:
    """Return a fitted copy. A learner that takes no weights gets a sample drawn under them, if they differ."""
    learner, data = adapt(template), data.trainable()
    weight = data.weights if learner.accepts_weights and (data.weights != 1).any() else None
    if weight is None and np.ptp(data.weights) > 0:
        data = data.take(AliasTable.of(data.weights).draw(len(data), JavaRandom(1 if seed is None else seed)))
    return learner.factory(data.X).fit(data.X, data.y, weight, seed).model
