"""From a column's histogram: the cost at each bin's upper edge, and a bound on the cost of any threshold inside it.

A threshold inside a bin moves some of the bin's weight of each class to the left, so the left sums lie in a box.
The cost is concave, so nothing in the box is cheaper than its cheapest corner. Each loop here runs along the bins,
and is repeated for each impurity, so that it compiles to vector instructions.
"""

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import EDGE
from ensemble.trees.criteria.impurity import (
    ENTROPY,
    ERROR,
    GINI,
    TINY,
    accumulate,
    side_cost,
    two_class_cost,
    x_log2_x,
)
from ensemble.trees.state import LEFT, RIGHT, Record

LEFT_WEIGHT, LEFT_ACCUMULATED, RIGHT_WEIGHT, RIGHT_ACCUMULATED, LEFT_COST, RIGHT_COST, NOTHING, FIRST_CLASS = range(
    1, 9
)
"""Rows of `curves`. NOTHING stays 0. From FIRST_CLASS on: the weight left of each edge, for each class present."""


@inlined
def bound_bins(
    search: Record, histogram: Ints, mixed: Flags, sides: Ints, classes: Ints, curves: Floats, bounds: Floats
) -> None:
    """With two classes, the cheapest corner sends all of the bin's weight of one class left, and none of the other."""
    n_bins, scale = len(mixed), search.scale
    for position, k in enumerate(classes):
        fixed_weights, curve, running = histogram[k], curves[FIRST_CLASS + position], sides[LEFT, k]
        curve[0] = running * scale
        for b in range(1, n_bins):
            running += fixed_weights[b]
            curve[b] = running * scale
        curve[n_bins] = (sides[LEFT, k] + sides[RIGHT, k]) * scale
    if len(classes) > 2:
        _bound_many_classes(search.impurity, curves, len(classes), mixed, bounds)
    elif search.impurity == GINI:
        _bound_two_classes_by_gini(curves, mixed, bounds)
    elif search.impurity == ENTROPY:
        _bound_two_classes_by_entropy(curves, mixed, bounds)
    else:
        _bound_two_classes_by_error(curves, mixed, bounds)


@inlined
def _bound_two_classes_by_entropy(curves: Floats, mixed: Flags, bounds: Floats) -> None:
    """A corner shares four of its six logarithms with the edges."""
    first, second, edge, n_bins = curves[FIRST_CLASS], curves[FIRST_CLASS + 1], curves[EDGE], len(mixed)
    all_first, all_second = first[n_bins], second[n_bins]
    first_terms, second_terms = curves[LEFT_ACCUMULATED], curves[RIGHT_ACCUMULATED]
    for b in range(n_bins):
        first_terms[b] = x_log2_x(first[b]) + x_log2_x(all_first - first[b])
        second_terms[b] = x_log2_x(second[b]) + x_log2_x(all_second - second[b])
    for b in range(1, n_bins):
        edge[b] = _side_terms(first[b], second[b], all_first, all_second) - first_terms[b] - second_terms[b]
        one = _side_terms(first[b], second[b - 1], all_first, all_second) - first_terms[b] - second_terms[b - 1]
        other = _side_terms(first[b - 1], second[b], all_first, all_second) - first_terms[b - 1] - second_terms[b]
        bounds[b] = min(one, other) if mixed[b] else edge[b]


@inlined
def _side_terms(first: float, second: float, all_first: float, all_second: float) -> float:
    return x_log2_x(first + second) + x_log2_x((all_first - first) + (all_second - second))


@inlined
def _bound_two_classes_by_error(curves: Floats, mixed: Flags, bounds: Floats) -> None:
    first, second, edge, n_bins = curves[FIRST_CLASS], curves[FIRST_CLASS + 1], curves[EDGE], len(mixed)
    all_first, all_second = first[n_bins], second[n_bins]
    for b in range(1, n_bins):
        edge[b] = _error(first[b], second[b], all_first, all_second)
        one = _error(first[b], second[b - 1], all_first, all_second)
        other = _error(first[b - 1], second[b], all_first, all_second)
        bounds[b] = min(one, other) if mixed[b] else edge[b]


@inlined
def _error(first: float, second: float, all_first: float, all_second: float) -> float:
    return two_class_cost(ERROR, first, second) + two_class_cost(ERROR, all_first - first, all_second - second)


@inlined
def _bound_two_classes_by_gini(curves: Floats, mixed: Flags, bounds: Floats) -> None:
    """A split gains 2·imbalance² / (total · left weight · right weight), and two corners can share a division."""
    first, second, edge, n_bins = curves[FIRST_CLASS], curves[FIRST_CLASS + 1], curves[EDGE], len(mixed)
    all_first, all_second = first[n_bins], second[n_bins]
    total = all_first + all_second + TINY
    whole, factor = two_class_cost(GINI, all_first, all_second), 2 / total
    for b in range(1, n_bins):
        gain, divisor = _gini_gain(first[b], second[b], all_first, all_second)
        one, one_divisor = _gini_gain(first[b], second[b - 1], all_first, all_second)
        other, other_divisor = _gini_gain(first[b - 1], second[b], all_first, all_second)
        edge[b] = whole - factor * gain / divisor
        corner = whole - factor * max(one * other_divisor, other * one_divisor) / (one_divisor * other_divisor)
        bounds[b] = corner if mixed[b] else edge[b]


@inlined
def _gini_gain(first: float, second: float, all_first: float, all_second: float) -> tuple[float, float]:
    imbalance = first * all_second - second * all_first
    return imbalance * imbalance, (first + second) * ((all_first - first) + (all_second - second)) + 1e-17


@device_function
def _bound_many_classes(impurity: int, curves: Floats, n_classes: int, mixed: Flags, bounds: Floats) -> None:
    """There are too many corners to try. The bound is the cost without the bin, plus the least that its weight can add.

    By concavity, a class costs a side no less per unit than it would if the whole bin were of that class.
    """
    n_bins = len(mixed)
    if impurity == GINI:
        _cost_edges(GINI, curves, n_classes, n_bins)
    elif impurity == ENTROPY:
        _cost_edges(ENTROPY, curves, n_classes, n_bins)
    else:
        _cost_edges(ERROR, curves, n_classes, n_bins)
    any_mixed = False
    for b in range(1, n_bins):
        curves[EDGE, b] = curves[LEFT_COST, b] + curves[RIGHT_COST, b]
        bounds[b] = curves[LEFT_COST, b - 1] + curves[RIGHT_COST, b]
        any_mixed |= mixed[b]
    if any_mixed and impurity == GINI:
        _add_least_rise_by_gini(curves, n_classes, n_bins, bounds)
    elif any_mixed and impurity == ENTROPY:
        _add_least_rise_by_entropy(curves, n_classes, n_bins, bounds)
    for b in range(1, n_bins):
        bounds[b] = bounds[b] if mixed[b] else curves[EDGE, b]


@inlined
def _cost_edges(impurity: int, curves: Floats, n_classes: int, n_bins: int) -> None:
    """Classes are taken three at a time, which spares most of the loads and stores."""
    left_weight, left_accumulated = curves[LEFT_WEIGHT], curves[LEFT_ACCUMULATED]
    right_weight, right_accumulated = curves[RIGHT_WEIGHT], curves[RIGHT_ACCUMULATED]
    for b in range(n_bins):
        left_weight[b] = left_accumulated[b] = right_weight[b] = right_accumulated[b] = 0.0
    for row in range(FIRST_CLASS, FIRST_CLASS + n_classes, 3):
        end = FIRST_CLASS + n_classes
        one, two, three = (
            curves[row],
            curves[row + 1 if row + 1 < end else NOTHING],
            curves[row + 2 if row + 2 < end else NOTHING],
        )
        all_one, all_two, all_three = one[n_bins], two[n_bins], three[n_bins]
        for b in range(n_bins):
            left, right = (one[b], two[b], three[b]), (all_one - one[b], all_two - two[b], all_three - three[b])
            left_weight[b] += left[0] + left[1] + left[2]
            left_accumulated[b] = _accumulate_three(impurity, left_accumulated[b], left)
            right_weight[b] += right[0] + right[1] + right[2]
            right_accumulated[b] = _accumulate_three(impurity, right_accumulated[b], right)
    for b in range(n_bins):
        curves[LEFT_COST, b] = side_cost(impurity, left_weight[b], left_accumulated[b])
        curves[RIGHT_COST, b] = side_cost(impurity, right_weight[b], right_accumulated[b])


@inlined
def _accumulate_three(impurity: int, accumulated: float, weights: tuple[float, float, float]) -> float:
    return accumulate(
        impurity, accumulate(impurity, accumulate(impurity, accumulated, weights[0]), weights[1]), weights[2]
    )


@inlined
def _add_least_rise_by_gini(curves: Floats, n_classes: int, n_bins: int, bounds: Floats) -> None:
    """A side's cost per unit is `base - slope * its weight of that class`. These take the place of its sums."""
    left_weight, right_weight = curves[LEFT_WEIGHT], curves[RIGHT_WEIGHT]
    left_base, right_base = curves[LEFT_ACCUMULATED], curves[RIGHT_ACCUMULATED]
    left_slope, right_slope = curves[LEFT_COST], curves[RIGHT_COST]
    for b in range(n_bins - 1):
        left_slope[b] = 2 / (left_weight[b + 1] + TINY)
        left_base[b] = (left_weight[b] + left_base[b] / (left_weight[b] + TINY)) * left_slope[b] / 2
    for b in range(1, n_bins):
        right_slope[b] = 2 / (right_weight[b - 1] + TINY)
        right_base[b] = (right_weight[b] + right_base[b] / (right_weight[b] + TINY)) * right_slope[b] / 2
    for position in range(n_classes):
        left = curves[FIRST_CLASS + position]
        total = left[n_bins]
        for b in range(1, n_bins):
            on_left = left_base[b - 1] - left_slope[b - 1] * left[b - 1]
            on_right = right_base[b] - right_slope[b] * (total - left[b])
            bounds[b] += (left[b] - left[b - 1]) * min(on_left, on_right)


@inlined
def _add_least_rise_by_entropy(curves: Floats, n_classes: int, n_bins: int, bounds: Floats) -> None:
    added, left_rise, right_rise = curves[LEFT_ACCUMULATED], curves[LEFT_COST], curves[RIGHT_COST]
    for b in range(1, n_bins):
        added[b] = curves[LEFT_WEIGHT, b] - curves[LEFT_WEIGHT, b - 1] + TINY
        left_rise[b] = _rise(curves[LEFT_WEIGHT, b - 1], added[b])
        right_rise[b] = _rise(curves[RIGHT_WEIGHT, b], added[b])
    for position in range(n_classes):
        left = curves[FIRST_CLASS + position]
        total = left[n_bins]
        for b in range(1, n_bins):
            on_left = left_rise[b] - _rise(left[b - 1], added[b])
            on_right = right_rise[b] - _rise(total - left[b], added[b])
            bounds[b] += min(left[b] - left[b - 1], added[b]) / added[b] * min(on_left, on_right)


@inlined
def _rise(weight: float, added: float) -> float:
    return x_log2_x(weight + added) - x_log2_x(weight)
