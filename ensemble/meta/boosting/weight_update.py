"""The two passes over the rows in a round of boosting. Sums run from left to right, as Weka's do."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.jit.decorators import kernel

_LIGHTEST = 1e-200
"""No row's share of the weight falls below this, so that underflow never passes for zero error."""


@kernel
def weigh_mistakes(weight: Floats, y: Ints, group: Ints, prediction: Ints) -> tuple[float, float]:
    """Return the weight of the wrongly predicted rows, and that of all rows."""
    wrong = total = 0.0
    for row in range(len(weight)):
        wrong += weight[row] * (prediction[np.uint32(group[row])] != y[row])
        total += weight[row]
    return wrong, total


@kernel
def reweight(weight: Floats, y: Ints, group: Ints, factor: Floats, total: float) -> None:
    """Multiply each row's weight by `factor[its group, its class]`, then bring the sum back to `total`."""
    new_total = 0.0
    for row in range(len(weight)):
        weight[row] *= factor[np.uint32(group[row]), np.uint32(y[row])]
        new_total += weight[row]
    for row in range(len(weight)):
        weight[row] = max(weight[row] * total / new_total, _LIGHTEST * total)
