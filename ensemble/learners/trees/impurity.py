"""What a split costs, and the rule for which candidate wins.

The cost of a side is its weight times its impurity. For all three criteria that is a concave function of the side's
class weights, and never falls when weight is added. Every bound in the search rests on those two facts.
"""

import math

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.core.ties import TIE
from ensemble.jit.decorators import device_function, inlined
from ensemble.learners.trees.state import LEFT, RIGHT, Record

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
def fold(criterion: int, folded: float, class_weight: float) -> float:
    """Take one more class into the sum that `side_cost` needs."""
    if criterion == GINI:
        return folded + class_weight * class_weight
    if criterion == ENTROPY:
        return folded + x_log2_x(class_weight)
    return max(folded, class_weight)


@inlined
def side_cost(criterion: int, weight: float, folded: float) -> float:
    if criterion == GINI:
        return weight - folded / (weight + TINY)
    if criterion == ENTROPY:
        return x_log2_x(weight) - folded
    return weight - folded


@inlined
def two_class_cost(criterion: int, first: float, second: float) -> float:
    return side_cost(criterion, first + second, fold(criterion, fold(criterion, 0.0, first), second))


@device_function
def _tally_cost(criterion: int, scale: float, tally: Ints, classes: Ints) -> float:
    weight = folded = 0.0
    for k in classes:
        weight += tally[k] * scale
        folded = fold(criterion, folded, tally[k] * scale)
    return side_cost(criterion, weight, folded)


@inlined
def cost_of(search: Record, tally: Ints, classes: Ints) -> float:
    """The cost of one side, in a node whose weight is 1."""
    if search.criterion == GINI and len(classes) == 2:
        return two_class_cost(GINI, tally[classes[0]] * search.scale, tally[classes[1]] * search.scale)
    return _tally_cost(search.criterion, search.scale, tally, classes)


@inlined
def mass_of(tally: Ints, classes: Ints) -> int:
    mass = 0
    for k in classes:
        mass += tally[k]
    return mass


@inlined
def left_is_heavier(left_mass: int, right_mass: int) -> bool:
    """Where no training row lacked a value, a missing one goes to the heavier side."""
    return left_mass - right_mass > TIE * (left_mass + right_mass)


@inlined
def offer(search: Record, sides: Ints, classes: Ints, cut: Int, best_sides: Ints) -> None:
    """Consider the candidate whose tallies are in `sides`. Candidates must be offered in their order for ties."""
    cost = cost_of(search, sides[LEFT], classes) + cost_of(search, sides[RIGHT], classes) + search.fixed_cost
    if cost <= search.limit and cost < search.cost:
        _accept(search, sides, classes, cut, cost, best_sides)


@device_function
def _accept(search: Record, sides: Ints, classes: Ints, cut: int, cost: float, best_sides: Ints) -> None:
    if (
        search.cost <= search.good_enough
        or mass_of(sides[LEFT], classes) < search.least_left
        or mass_of(sides[RIGHT], classes) < search.least_right
        or (search.min_leaf > 1 and min(sides[LEFT, -1], sides[RIGHT, -1]) < search.min_leaf)
    ):
        return
    search.cost_before, search.cost = search.cost, cost
    search.column, search.missing, search.cut = search.at_column, search.at_missing, cut
    search.limit = min(search.limit, cost + SLACK)
    for k in range(sides.shape[1]):
        best_sides[LEFT, k], best_sides[RIGHT, k] = sides[LEFT, k], sides[RIGHT, k]
