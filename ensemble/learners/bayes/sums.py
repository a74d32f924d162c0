"""The weighted sums that naive Bayes is fitted from."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.jit.decorators import inlined, kernel

FEW_CLASSES = 6
"""Up to this many, a pass for each class in vector registers beats one pass for all."""
BLOCK = 8192


@kernel(fastmath={"reassoc", "contract", "nsz"})  # Sums that may be regrouped run in vector registers.
def sum_columns(
    steps: Floats,
    first: int,
    end: int,
    y: Ints,
    weight: Floats,
    label_start: Ints,
    by_class: Floats,
    moments: Floats,
    counts: Floats,
) -> None:
    """Add to `moments[power, column, class]` for numeric columns and to `counts[class, label]` for nominal ones.

    `by_class` is room for a block's weights in each class, if those are few.
    """
    for start in range(0, len(y), BLOCK):
        classes, weights = y[start : start + BLOCK], weight[start : start + BLOCK]
        for k in range(len(by_class)):
            for row in range(len(classes)):
                by_class[k, row] = weights[row] if classes[row] == k else 0.0
        for column in range(first, end):
            values = steps[column, start : start + BLOCK]
            if label_start[column] < label_start[column + 1]:
                _count_labels(values, classes, weights, label_start[column], counts)
                continue
            if len(by_class) == 0:
                _sum_powers(values, classes, weights, moments[0, column], moments[1, column], moments[2, column])
            for k in range(len(by_class)):
                total = linear = square = 0.0
                for row in range(len(values)):
                    known = values[row] == values[row]
                    value, own = (values[row] if known else 0.0), by_class[k, row]
                    total += own if known else 0.0
                    linear += own * value
                    square += own * value * value
                moments[0, column, k] += total
                moments[1, column, k] += linear
                moments[2, column, k] += square


@inlined
def _count_labels(codes: Floats, y: Ints, weight: Floats, label_start: int, counts: Floats) -> None:
    for row in range(len(codes)):
        if codes[row] == codes[row]:
            counts[np.uint32(y[row]), np.uint64(label_start + int(codes[row]))] += weight[row]


@inlined
def _sum_powers(values: Floats, y: Ints, weight: Floats, total: Floats, linear: Floats, square: Floats) -> None:
    for row in range(len(values)):
        value, own, k = values[row], weight[row], np.uint32(y[row])
        if value == value:
            total[k] += own
            linear[k] += own * value
            square[k] += own * value * value
