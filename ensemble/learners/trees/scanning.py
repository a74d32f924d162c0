"""Setting a search up: for a node, and then for each way through one of its columns."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.ties import TIE
from ensemble.jit.decorators import device_function, inlined
from ensemble.learners.trees.impurity import cost_of, mass_of
from ensemble.learners.trees.state import ABSENT, LEFT, NONE, RIGHT, WHOLE, Job, Record, Scratch

_NEARLY_PURE = 1e-5
"""A purer node splits only if that gains something. With all candidates tied, it would shed one row a level."""


@inlined
def begin_search(search: Record, job: Job, scratch: Scratch, node: int) -> int:
    """Reset the search, and list the node's channels in `scratch.classes`. Return how many they are."""
    rules = job.rules[0]
    present = _reset(search, rules, job.growing[node], job.tallies[node], scratch.sides, scratch.classes)
    return present + (rules.min_leaf > 1)


@device_function
def _reset(search: Record, rules: Record, growing: Record, tally: Ints, sides: Ints, room: Ints) -> int:
    present = 0
    for k in range(len(tally)):
        sides[WHOLE, k] = tally[k]
        sides[LEFT, k] = sides[RIGHT, k] = sides[ABSENT, k] = 0
        room[present] = k
        present += k < len(tally) - 1 and tally[k] > 0
    search.criterion, search.min_leaf = rules.criterion, rules.min_leaf
    search.scale = 1 / mass_of(tally, room[:present])
    search.cost = search.cost_before = np.inf
    search.column, search.good_enough = NONE, growing.good_enough
    impurity = cost_of(search, tally, room[:present])
    search.limit = impurity - TIE if impurity < _NEARLY_PURE else np.inf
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
def list_columns(item: Record, room: Ints) -> int:
    """List the item's columns, and return how many they are."""
    for column in range(item.first_column, item.end_column):
        room[column - item.first_column] = column
    return item.end_column - item.first_column


@inlined
def start_scan(search: Record, rules: Record, sides: Ints, channels: Ints, way: int) -> bool:
    """Put every row that has a value on the right. A tree tries the others on the right first, then on the left.

    Return whether there is such a way.
    """
    classes = channels[: len(channels) - (rules.min_leaf > 1)]
    any_missing, is_stump = mass_of(sides[ABSENT], classes) > 0, rules.is_stump != 0
    search.at_missing = ABSENT if is_stump else NONE if not any_missing else LEFT if way else RIGHT
    for k in channels:
        sides[LEFT, k] = sides[ABSENT, k] if search.at_missing == LEFT else 0
        sides[RIGHT, k] = sides[WHOLE, k] - (0 if search.at_missing == RIGHT else sides[ABSENT, k])
    search.fixed_cost = cost_of(search, sides[ABSENT], classes) if is_stump and any_missing else 0.0
    search.least_left, search.least_right = 1, not (is_stump and any_missing)
    return way == 0 or (way == 1 and search.at_missing == LEFT)
