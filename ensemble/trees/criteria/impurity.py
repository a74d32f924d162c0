"""What a split costs, and the rule for which candidate wins.

The cost of a side is its weight times its impurity. For all three criteria that is a concave function of the side's
class weights, and never falls when weight is added. Every bound in the search rests on those two facts.
"""

import math

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.ties import TIE
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.state import Record

CRITERIA = ("gini", "entropy", "error")
GINI, ENTROPY, ERROR = range(3)
SLACK = 1.5 * TIE
"""Room for a tie and for the rounding in a bound."""
TINY = 1e-100
"""Added to a divisor that may be 0."""

_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_TWO_TO_52_BITS = int(np.float64(2.0**52).view(np.int64))
_BITS_PER_NAT = 1 / math.log(2)


@inlined
def x_log2_x(x: float) -> float:
    """Exact to rounding. Unlike a call to the C library's logarithm, this runs in vector registers."""
    bits = np.float64(x + TINY).view(np.int64)
    exponent = np.int64(np.uint64(bits - _SQRT_HALF_BITS + (1023 << 52)) >> np.uint64(52))
    mantissa = np.int64(bits - ((exponent - 1023) << 52)).view(np.float64)  # From √½ to √2.
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    zz = z * z
    even = 1 + zz * (1 / 5 + zz * (1 / 9 + zz * (1 / 13 + zz * (1 / 17))))
    odd = 1 / 3 + zz * (1 / 7 + zz * (1 / 11 + zz * (1 / 15)))
    whole = np.int64(exponent | _TWO_TO_52_BITS).view(np.float64) - (2.0**52 + 1023)
    return x * (whole + 2 * _BITS_PER_NAT * s * (even + z * odd))  # ln m = 2 artanh s


@inlined
def accumulate(criterion: int, accumulated: float, class_weight: float) -> float:
    """Take one more class into the sum that `side_cost` needs."""
    if criterion == GINI:
        return accumulated + class_weight * class_weight
    if criterion == ENTROPY:
        return accumulated + x_log2_x(class_weight)
    return max(accumulated, class_weight)


@inlined
def side_cost(criterion: int, weight: float, accumulated: float) -> float:
    if criterion == GINI:
        return weight - accumulated / (weight + TINY)
    if criterion == ENTROPY:
        return x_log2_x(weight) - accumulated
    return weight - accumulated


@inlined
def two_class_cost(criterion: int, first: float, second: float) -> float:
    return side_cost(criterion, first + second, accumulate(criterion, accumulate(criterion, 0.0, first), second))


@device_function
def _sums_cost(criterion: int, scale: float, sums: Ints, classes: Ints) -> float:
    weight = accumulated = 0.0
    for k in classes:
        weight += sums[k] * scale
        accumulated = accumulate(criterion, accumulated, sums[k] * scale)
    return side_cost(criterion, weight, accumulated)


@inlined
def cost_of(search: Record, sums: Ints, classes: Ints) -> float:
    """The cost of one side, in a node whose weight is 1."""
    if search.criterion == GINI and len(classes) == 2:
        return two_class_cost(GINI, sums[classes[0]] * search.scale, sums[classes[1]] * search.scale)
    return _sums_cost(search.criterion, search.scale, sums, classes)


@inlined
def weight_of(sums: Ints, classes: Ints) -> int:
    fixed_weight = 0
    for k in classes:
        fixed_weight += sums[k]
    return fixed_weight
