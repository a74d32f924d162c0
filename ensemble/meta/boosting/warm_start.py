"""A warm start replays the rounds so far, to find the weights that they leave on the data that is given now."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble.base.model import Fitted, Model
from ensemble.core.arrays import Floats
from ensemble.meta.boosting.history import Round
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.boosting.trainer import Trainer
from ensemble.meta.boosting.weight_update import LIGHTEST


def replayed(
    boost: Callable[[Floats, Trainer], Stage], model: Model, record: Round, weight: Floats, trainer: Trainer
) -> Stage:
    """The algorithm is handed the old member with its old error. Its stop holds only if the error is still that."""
    member, trainer.draws = trainer.assess(Fitted(model, None), weight, record.rows), record.draws
    stand_in: Any = copy.copy(trainer)
    stand_in.fit = lambda *given, **named: member._replace(error=record.error)
    _, vote, new, stop = boost(weight, stand_in)
    if vote is None or new is None:
        new = weight
    elif vote and vote != record.vote:  # The learning rate has changed since.
        new = _stretched(weight, new, record.vote / vote)
    return Stage(stand_in.fit(), record.vote, new, stop if member.error == record.error else None)


def _stretched(old: Floats, new: Floats, power: float) -> Floats:
    """The update from `old` to `new`, raised to a power."""
    before, after = (np.log(np.maximum(weight / weight.sum(), LIGHTEST)) for weight in (old, new))
    logarithms = before + power * (after - before)
    shares = np.exp(logarithms - logarithms.max())
    return np.maximum(shares / shares.sum(), LIGHTEST) * new.sum()
