"""Gini impurity, entropy and error.

The cost of a side is its weight times its impurity. For all three that is a concave function of the side's
class weights, and never falls when weight is added. Every bound in the search rests on those two facts.
"""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.jit.decorators import device_function, inlined, kernel
from ensemble.trees.state import Record

IMPURITIES = ("gini", "entropy", "error")
GINI, ENTROPY, ERROR = range(3)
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
def accumulate(impurity: int, accumulated: float, class_weight: float) -> float:
    """Take one more class into the sum that `side_cost` needs."""
    if impurity == GINI:
        return accumulated + class_weight * class_weight
    if impurity == ENTROPY:
        return accumulated + x_log2_x(class_weight)
    return max(accumulated, class_weight)


@inlined
def side_cost(impurity: int, weight: float, accumulated: float) -> float:
    if impurity == GINI:
        return weight - accumulated / (weight + TINY)
    if impurity == ENTROPY:
        return x_log2_x(weight) - accumulated
    return weight - accumulated


@inlined
def two_class_cost(impurity: int, first: float, second: float) -> float:
    return side_cost(impurity, first + second, accumulate(impurity, accumulate(impurity, 0.0, first), second))


@device_function
def _sums_cost(impurity: int, scale: float, sums: Ints, classes: Ints) -> float:
    weight = accumulated = 0.0
    for k in classes:
        weight += sums[k] * scale
        accumulated = accumulate(impurity, accumulated, sums[k] * scale)
    return side_cost(impurity, weight, accumulated)


@inlined
def cost_of(search: Record, sums: Ints, classes: Ints) -> float:
    if search.impurity == GINI and len(classes) == 2:
        return two_class_cost(GINI, sums[classes[0]] * search.scale, sums[classes[1]] * search.scale)
    return _sums_cost(search.impurity, search.scale, sums, classes)


@kernel
def find_impurities(impurity: int, shares: Floats, found: Floats) -> None:
    """Of each row of `shares[node, class]`."""
    for node in range(len(shares)):
        accumulated = 0.0
        for k in range(shares.shape[1]):
            accumulated = accumulate(impurity, accumulated, shares[node, k])
        found[node] = side_cost(impurity, 1.0, accumulated)
