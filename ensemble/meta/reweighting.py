"""The two passes over the rows in a round of boosting.

The first `n_in_fours` rows are added four at a time, which spares most of the waiting for a running sum and is the
same on any processor. The others follow from left to right.
"""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import inlined, kernel

_LIGHTEST = 1e-200
"""No row's share of the weight falls below this, so that underflow never passes for zero error."""
_MANY_ROWS = 4096


def rows_in_fours(n_rows: int, in_order: bool) -> int:
    """With none, the sums match Weka's to the last bit."""
    return 0 if in_order or n_rows < _MANY_ROWS else n_rows // 4 * 4


@kernel
def weigh_mistakes(weight: Floats, y: Ints, group: Ints, prediction: Ints, n_in_fours: int) -> tuple[float, float]:
    """Return the weight of the wrongly predicted rows, and that of all rows."""
    wrong = total = 0.0
    given = weight, y, group, prediction
    for row in range(0, n_in_fours, 4):
        wrong += _loss(given, row) + _loss(given, row + 1) + _loss(given, row + 2) + _loss(given, row + 3)
        total += weight[row] + weight[row + 1] + weight[row + 2] + weight[row + 3]
    for row in range(n_in_fours, len(weight)):
        wrong += _loss(given, row)
        total += weight[np.uint64(row)]
    return wrong, total


@inlined
def _loss(given: tuple[Floats, Ints, Ints, Ints], row: int) -> float:
    (weight, y, group, prediction), at = given, np.uint64(row)
    return weight[at] * (prediction[np.uint32(group[at])] != y[at])


@kernel
def reweight(weight: Floats, y: Ints, group: Ints, factor: Floats, total: float, n_in_fours: int) -> None:
    """Multiply each row's weight by `factor[its group, its class]`, then bring the sum back to `total`."""
    new_total, given = 0.0, (weight, y, group, factor)
    for row in range(0, n_in_fours, 4):
        new_total += _scale(given, row) + _scale(given, row + 1) + _scale(given, row + 2) + _scale(given, row + 3)
    for row in range(n_in_fours, len(weight)):
        new_total += _scale(given, row)
    for row in range(len(weight)):
        weight[row] = max(weight[row] * total / new_total, _LIGHTEST * total)


@inlined
def _scale(given: tuple[Floats, Ints, Ints, Floats], row: int) -> float:
    (weight, y, group, factor), at = given, np.uint64(row)
    weight[at] *= factor[np.uint32(group[at]), np.uint32(y[at])]
    return weight[at]
