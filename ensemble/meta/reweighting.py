"""The two passes over the rows in a round of boosting."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import kernel, vector_kernel

_LIGHTEST = 1e-200
"""No row's share of the weight falls below this, so that underflow never passes for zero error."""


def _weigh_mistakes(weight: Floats, y: Ints, group: Ints, prediction: Ints) -> tuple[float, float]:
    """Return the weight of the wrongly predicted rows, and that of all rows."""
    wrong = total = 0.0
    for row in range(len(weight)):
        wrong += weight[row] * (prediction[np.uint32(group[row])] != y[row])
        total += weight[row]
    return wrong, total


def _reweight(weight: Floats, y: Ints, group: Ints, factor: Floats, total: float) -> None:
    """Multiply each row's weight by `factor[its group, its class]`, then bring the sum back to `total`."""
    new_total = 0.0
    for row in range(len(weight)):
        weight[row] *= factor[np.uint32(group[row]), np.uint32(y[row])]
        new_total += weight[row]
    for row in range(len(weight)):
        weight[row] = max(weight[row] * total / new_total, _LIGHTEST * total)


class RowPasses(NamedTuple):
    weigh_mistakes: Callable[[Floats, Ints, Ints, Ints], tuple[float, float]]
    reweight: Callable[[Floats, Ints, Ints, Floats, float], None]


QUICKEST = RowPasses(vector_kernel(_weigh_mistakes), vector_kernel(_reweight))
LEFT_TO_RIGHT = RowPasses(kernel(_weigh_mistakes), kernel(_reweight))
"""Weka's samples depend on the last bit of each weight, and so on the order of these sums."""
