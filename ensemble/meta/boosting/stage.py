"""What passes between the boosting loop and an algorithm: a trained member goes in, and a stage comes out."""

import math
import numbers
from typing import Any, NamedTuple

import numpy as np

from ensemble.base.model import Model
from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.core.errors import InputError, quoted
from ensemble.meta.combiner import MemberOutputs

_WIDEST = 1e150
"""Beyond this, or below its inverse, a product of two weights is no longer a float."""


class Member(NamedTuple):
    """A fitted base learner, and how it does on all the training rows."""

    model: Model
    error: float
    """ε: the share of the weight on the rows that it gets wrong."""
    wrong: Flags
    outputs: MemberOutputs
    n_rows: int
    """How many it was trained on."""

    @property
    def predicted(self) -> Ints:
        """[row]: positions in `Trainer.classes`."""
        return self.outputs.prediction[self.outputs.group]

    @property
    def votes(self) -> Floats:
        """[row, class]: what it adds to the scores, before its stage's `vote` multiplies that."""
        return self.outputs.votes[self.outputs.group]


class Stage(NamedTuple):
    """One round's outcome."""

    member: Member
    vote: float | None = None
    """The estimator weight β. A member that gets none is discarded, unless it is the first."""
    weight: Floats | None = None
    """The rows' weights for the next round."""
    stop: str | None = None
    """Why there is to be no next round."""


def checked_stage(stage: Any, booster: str, n_rows: int) -> Stage:
    """What a variant's `boost` returned, in the form that the kernels take on trust."""
    if not (isinstance(stage, Stage) and isinstance(stage.member, Member)):
        raise InputError(f"{booster}.boost must return a Stage whose member came from `trainer.fit`.")
    member, vote, weight, stop = stage
    if not (stop is None or (isinstance(stop, str) and stop)):
        raise InputError(f"{booster}.boost gave the stop {quoted(stop)}. Give the reason as text, or None to go on.")
    if not (vote is None or (isinstance(vote, numbers.Real) and math.isfinite(vote))):
        raise InputError(f"{booster}.boost gave the vote {quoted(vote)}. Give a finite number, or None with a stop.")
    if stop is None and (vote is None or weight is None):
        raise InputError(f"{booster}.boost must give a `vote` and the next `weight`, or else a reason to `stop`.")
    if weight is not None:
        weight = checked_weight(weight, f"The weights that {booster}.boost returned", n_rows)
    return Stage(member, None if vote is None else float(vote), weight, stop and str(stop))


def checked_weight(given: Any, what: str, n_rows: int) -> Floats:
    """A copy."""
    if (weight := np.asarray(given)).shape != (n_rows,) or weight.dtype.kind not in "fiub":
        found = f"the shape {weight.shape} and the type {weight.dtype}"
        raise InputError(f"{what} have {found}. Give one number for each of the {n_rows:,} rows.")
    weight = weight.astype(np.float64)
    if not 0 <= weight.min() <= weight.max() < np.inf:
        row = np.flatnonzero(~((weight >= 0) & (weight < np.inf)))[0]
        raise InputError(f"{what} give row {row} the weight {weight[row]}. Weights must be finite and not negative.")
    if not 1 / _WIDEST < weight.max() < _WIDEST:
        raise InputError(f"{what} have {weight.max():.3g} as their largest. Scale them to keep their total.")
    return weight
