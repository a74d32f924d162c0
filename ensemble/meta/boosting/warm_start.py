"""A warm start replays the rounds so far, to find the weights that they leave on the data that is given now."""

import copy
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ensemble.base.model import Fitted, Model
from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError
from ensemble.meta.boosting.history import Round
from ensemble.meta.boosting.stage import Member, Stage
from ensemble.meta.boosting.trainer import Trainer
from ensemble.meta.boosting.weight_update import LIGHTEST


class EarlierRound(NamedTuple):
    model: Model
    record: Round
    sampler_state: int


def replayed(
    boost: Callable[[Floats, Trainer], Stage], earlier: EarlierRound, weight: Floats, trainer: Trainer
) -> Stage:
    """The algorithm is handed the old member with its old error. Its stop holds only if the error is still that."""
    model, record, trainer.sampler.state[0] = earlier
    member, trainer.draws = trainer.assess(Fitted(model, None), weight, record.rows), record.draws
    as_it_was, calls = member._replace(error=record.error), itertools.count()

    def fit(*given: Any, **named: Any) -> Member:
        if next(calls):
            raise InputError("A warm start cannot replay a round that calls `trainer.fit` twice. Fit without it.")
        return as_it_was

    stand_in: Any = copy.copy(trainer)
    stand_in.fit = fit
    _, vote, new, stop = boost(weight, stand_in)
    if vote is None or new is None:
        new = weight
    elif vote and vote != record.vote:  # The learning rate has changed since.
        new = _stretched(weight, new, record.vote / vote)
    return Stage(as_it_was, record.vote, new, stop if member.error == record.error else None)


def _stretched(old: Floats, new: Floats, power: float) -> Floats:
    """The update from `old` to `new`, raised to a power."""
    before, after = (np.log(np.maximum(weight / weight.sum(), LIGHTEST)) for weight in (old, new))
    logarithms = before + power * (after - before)
    shares = np.exp(logarithms - logarithms.max())
    return np.maximum(shares / shares.sum(), LIGHTEST) * new.sum()
