"""Setting a search up: for a node, and then for each scan of a column. Then the rule for which candidate wins."""

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.core.ties import TIE
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import cost_of, weight_of
from ensemble.trees.state import LEFT, MISSING_SIDE, NONE, RIGHT, WHOLE, Buffers, Growth, Record

SLACK = 1.5 * TIE
"""Allows for a tie, and for the rounding in a bound."""
_NEARLY_PURE = 1e-5
"""A purer node splits only if that gains something. With all candidates tied, it would shed one row a level."""


@inlined
def begin_search(search: Record, growth: Growth, buffers: Buffers, node: int) -> int:
    """Reset the search, and list the node's channels in `buffers.channels`. Return how many they are."""
    limits = growth.limits[0]
    present = _reset(search, limits, growth.growing[node], growth.node_sums[node], buffers.sides, buffers.channels)
    return present + (limits.min_leaf > 1)


@device_function
def _reset(search: Record, limits: Record, growing: Record, sums: Ints, sides: Ints, buffer: Ints) -> int:
    present = 0
    for k in range(len(sums)):
        sides[WHOLE, k] = sums[k]
        sides[LEFT, k] = sides[RIGHT, k] = sides[MISSING_SIDE, k] = 0
        buffer[present] = k
        present += k < len(sums) - 1 and sums[k] > 0
    search.impurity, search.min_leaf = limits.impurity, limits.min_leaf
    search.scale = 1 / weight_of(sums, buffer[:present])
    search.cost = search.cost_before = np.inf
    search.column, search.good_enough = NONE, growing.good_enough
    cost = cost_of(search, sums, buffer[:present])
    search.limit = cost - TIE if cost < _NEARLY_PURE else np.inf
    if growing.good_enough > -np.inf:
        search.limit = min(search.limit, growing.good_enough)
    return present


@inlined
def share_limit(search: Record, growing: Record) -> None:
    """Learn from the node's other items, or let them learn from this one."""
    if search.limit < growing.limit:
        growing.limit = search.limit
    else:
        search.limit = growing.limit


@inlined
def n_scored(search: Record, channels: Ints) -> int:
    """The criterion scores all of a node's channels but the count."""
    return len(channels) - (search.min_leaf > 1)


@inlined
def start_scan(search: Record, limits: Record, sides: Ints, channels: Ints, direction: int) -> bool:
    """Start with every known value on the right, and missing ones on the right (direction 0) or the left (1).

    Return False if that direction need not be tried.
    """
    scored = channels[: n_scored(limits, channels)]
    any_missing, is_stump = weight_of(sides[MISSING_SIDE], scored) > 0, limits.is_stump != 0
    search.at_missing = MISSING_SIDE if is_stump else NONE if not any_missing else LEFT if direction else RIGHT
    for k in channels:
        sides[LEFT, k] = sides[MISSING_SIDE, k] if search.at_missing == LEFT else 0
        sides[RIGHT, k] = sides[WHOLE, k] - (0 if search.at_missing == RIGHT else sides[MISSING_SIDE, k])
    search.fixed_cost = cost_of(search, sides[MISSING_SIDE], scored) if is_stump and any_missing else 0.0
    search.least_left, search.least_right = 1, not (is_stump and any_missing)
    return direction == 0 or (direction == 1 and search.at_missing == LEFT)


@inlined
def left_is_heavier(left_weight: int, right_weight: int) -> bool:
    """Where no training row lacked a value, a missing one goes to the heavier side."""
    return left_weight - right_weight > TIE * (left_weight + right_weight)


@inlined
def evaluate(search: Record, sides: Ints, scored: Ints, cut: Int, best_sides: Ints) -> None:
    """Consider the candidate whose sums are in `sides`. Candidates must come in their order for ties."""
    cost = cost_of(search, sides[LEFT], scored) + cost_of(search, sides[RIGHT], scored) + search.fixed_cost
    if cost <= search.limit and cost < search.cost:
        _accept(search, sides, scored, cut, cost, best_sides)


@device_function
def _accept(search: Record, sides: Ints, scored: Ints, cut: int, cost: float, best_sides: Ints) -> None:
    if (
        search.cost <= search.good_enough
        or weight_of(sides[LEFT], scored) < search.least_left
        or weight_of(sides[RIGHT], scored) < search.least_right
        or (search.min_leaf > 1 and min(sides[LEFT, -1], sides[RIGHT, -1]) < search.min_leaf)
    ):
        return
    search.cost_before, search.cost = search.cost, cost
    search.column, search.missing, search.cut = search.at_column, search.at_missing, cut
    search.limit = min(search.limit, cost + SLACK)
    for k in range(sides.shape[1]):
        best_sides[LEFT, k], best_sides[RIGHT, k] = sides[LEFT, k], sides[RIGHT, k]
