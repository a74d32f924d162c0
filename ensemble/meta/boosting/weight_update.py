"""The passes over the rows in a round of boosting. Sums run from left to right, as Weka's do."""

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.jit.decorators import inlined, kernel

LIGHTEST = 1e-200
"""No row's share of the weight falls below this, so that underflow never passes for zero error."""
_AS_FLOAT = np.array([0.0, 1.0])
"""Looking a flag up here is a quarter quicker than converting it."""


def reweighted(weight: Floats, wrong: Flags, *, if_wrong: float = 1.0, if_right: float = 1.0) -> Floats:
    """Multiply each weight by one of the two factors, and normalise to the old total."""
    _scale_rows(weight, wrong, np.array((if_right, if_wrong)), new := np.empty(len(weight)))
    return new


def reweighted_by_group(weight: Floats, group: Ints, y: Ints, factor: Floats) -> Floats:
    """The same, with `factor[a row's group, its class]`."""
    _scale_groups(weight, group, y, factor, new := np.empty(len(weight)))
    return new


@kernel
def weigh_mistakes(weight: Floats, y: Ints, group: Ints, prediction: Ints, wrong: Flags) -> float:
    """Mark the wrongly predicted rows, and return their share of the weight."""
    of_wrong = total = 0.0
    for row in range(len(weight)):
        wrong[row] = is_wrong = prediction[np.uint32(group[row])] != y[row]
        of_wrong, total = of_wrong + weight[row] * _AS_FLOAT[np.uint8(is_wrong)], total + weight[row]
    return of_wrong / total


@kernel
def _scale_rows(weight: Floats, wrong: Flags, factors: Floats, new: Floats) -> None:
    total = new_total = 0.0
    for row in range(len(weight)):
        new[row] = scaled = weight[row] * factors[np.uint8(wrong[row])]  # A branch would mispredict.
        total, new_total = total + weight[row], new_total + scaled
    _normalise(new, new_total, total)


@kernel
def _scale_groups(weight: Floats, group: Ints, y: Ints, factor: Floats, new: Floats) -> None:
    total = new_total = 0.0
    for row in range(len(weight)):
        new[row] = scaled = weight[row] * factor[np.uint32(group[row]), np.uint32(y[row])]
        total, new_total = total + weight[row], new_total + scaled
    _normalise(new, new_total, total)


@inlined
def _normalise(weight: Floats, total: float, wanted: float) -> None:
    for row in range(len(weight)):
        weight[row] = max(weight[row] * wanted / total, LIGHTEST * wanted)
