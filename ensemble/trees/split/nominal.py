"""Offering the tests on a nominal column.

The node's rows fall into *groups*: one for each label present and, in a tree, one for missing values. A stump sets
one label against the rest. A tree tries subsets of the groups. With two classes the best subset is a prefix of the
groups ordered by one class's share (Breiman et al., 1984). With more, all subsets are tried if the groups are few,
and otherwise the prefixes of each class's order. Many labels are pooled and shrunk first: see `pooling.py`.
"""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.data.index import MISSING
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.impurity import cost_of, weight_of
from ensemble.trees.split.candidates import evaluate, left_is_heavier
from ensemble.trees.split.pooling import measure_labels, pool_groups
from ensemble.trees.state import LEFT, MISSING_SIDE, NONE, RIGHT, Buffers, Growth, Record, RowStatistics

FEW_GROUPS = 10


@device_function
def group_bins(histogram: Ints, n_bins: int, channels: Ints, groups: Ints, labels: Ints) -> int:
    """Fill the groups for the labels present from a histogram, and return how many there are."""
    count = 0
    for b in range(1, n_bins):
        occupied = 0
        for k in channels:
            groups[count, k] = histogram[k, b]
            occupied |= histogram[k, b]
        labels[count] = b - 1
        count += occupied != 0
    return count


@device_function
def group_rows(rows: Ints, rank: Ints, statistics: RowStatistics, channels: Ints, groups: Ints, labels: Ints) -> int:
    """As `group_bins`, from sorted rows."""
    count = 0
    for row in rows:
        if count == 0 or labels[count - 1] != rank[row]:
            labels[count], groups[count, -1] = rank[row], 0
            for k in channels:
                groups[count, k] = 0
            count += 1
        groups[count - 1, statistics.y[row]] += statistics.fixed_weight[row]
        groups[count - 1, -1] += statistics.copies[row]
    return count


@inlined
def scan_groups(
    growth: Growth,
    buffers: Buffers,
    search: Record,
    rows: Ints,
    rank: Ints,
    count: int,
    n_labels: int,
    classes: Ints,
    channels: Ints,
    best: Ints,
) -> None:
    """Evaluate the column's splits. If one is the best so far, list its left labels in `growth.subsets`."""
    groups, labels, sides, side_of = buffers.groups, buffers.group_labels, buffers.sides, buffers.side_of_group
    if growth.limits[0].is_stump:
        _scan_labels(search, groups, labels[:count], n_labels, sides, classes, best)
        if search.column == search.at_column:
            growth.subsets[search.subset_start], search.subset_end = search.cut, search.subset_start + 1
        return
    labels[count] = MISSING
    for k in channels:
        groups[count, k] = sides[MISSING_SIDE, k]
    count += search.at_missing != NONE
    scanned, pool, is_pooled = groups[:count], NONE, growth.has_many_labels[search.at_column]
    if is_pooled:
        if count < 2 or _cost_apart(search, scanned, classes) > search.limit:
            return
        measure_labels(growth, buffers, search, rows, rank, count, classes)
        n_scanned, pool = pool_groups(search, len(rows), count, buffers, classes, channels)
        scanned = buffers.pooling.groups[:n_scanned]
    if len(scanned) > 1:
        _scan_subsets(search, scanned, buffers.group_keys, sides, classes, channels, best)
    if search.column == search.at_column:
        _mark_subset(search, scanned, buffers.group_keys, classes, side_of)
        pool_side = NONE if pool == NONE else side_of[pool]
        if is_pooled:
            _unpool(groups[:count], buffers.pooling.group_of, side_of, channels, best)
        _list_subset(search, labels[:count], side_of, pool_side, classes, best, growth.subsets)


@device_function
def _cost_apart(search: Record, groups: Ints, classes: Ints) -> float:
    """With a branch for each group. No subset of them costs less, pooled and shrunk or not."""
    cost = 0.0
    for group in groups:
        cost += cost_of(search, group, classes)
    return cost


@device_function
def _unpool(groups: Ints, group_of: Ints, side_of_group: Ints, channels: Ints, best: Ints) -> None:
    """Give each label the side of the group that it went to, and tally the two sides as they really are."""
    for k in channels:
        best[LEFT, k] = best[RIGHT, k] = 0
    for group in range(len(groups)):
        group_of[group] = side_of_group[group_of[group]]
    for group in range(len(groups)):
        side_of_group[group] = group_of[group]
        for k in channels:
            best[side_of_group[group], k] += groups[group, k]


@inlined
def _move_group(sides: Ints, group: Ints, channels: Ints, sign: int) -> None:
    for k in channels:
        sides[LEFT, k] += sign * group[k]
        sides[RIGHT, k] -= sign * group[k]


@device_function
def _scan_labels(
    search: Record, groups: Ints, labels: Ints, n_labels: int, sides: Ints, classes: Ints, best_sides: Ints
) -> None:
    """Offer each declared label against the rest. Labels that no row has all make the same split."""
    search.least_left = search.least_right = 0
    for position in range(len(labels) + 1):
        unseen = labels[position - 1] + 1 if position else 0
        if unseen < (labels[position] if position < len(labels) else n_labels):
            evaluate(search, sides, classes, unseen, best_sides)
        if position < len(labels):
            _move_group(sides, groups[position], classes, 1)
            evaluate(search, sides, classes, labels[position], best_sides)
            _move_group(sides, groups[position], classes, -1)


@device_function
def _scan_subsets(
    search: Record, groups: Ints, order: Ints, sides: Ints, classes: Ints, channels: Ints, best_sides: Ints
) -> None:
    count = len(groups)
    if _tries_all_subsets(search, count, classes):
        subset = 0
        for turn in range(1, 1 << (count - 1)):  # In Gray code each subset differs from the last by one group.
            flipped = 0
            while not turn >> flipped & 1:
                flipped += 1
            subset ^= 1 << flipped
            _move_group(sides, groups[flipped], channels, 1 if subset >> flipped & 1 else -1)
            evaluate(search, sides, classes, subset, best_sides)
        return
    for k in classes[: 1 if len(classes) == 2 else len(classes)]:
        _order_by_share(groups, k, classes, order)
        for size in range(1, count):
            _move_group(sides, groups[order[0, size - 1]], channels, 1)
            evaluate(search, sides, classes, k * count + size, best_sides)
        for size in range(1, count):
            _move_group(sides, groups[order[0, size - 1]], channels, -1)


@device_function
def _mark_subset(search: Record, groups: Ints, order: Ints, classes: Ints, side_of_group: Ints) -> None:
    """Spell out the subset that `_scan_subsets` left in `search.cut`."""
    count = len(groups)
    if _tries_all_subsets(search, count, classes):
        for group in range(count):
            side_of_group[group] = LEFT if search.cut >> group & 1 else RIGHT
    else:
        _order_by_share(groups, search.cut // count, classes, order)
        for position in range(count):
            side_of_group[order[0, position]] = LEFT if position < search.cut % count else RIGHT


@inlined
def _tries_all_subsets(search: Record, count: int, classes: Ints) -> bool:
    return count <= FEW_GROUPS and (len(classes) > 2 or search.min_leaf > 1)


@device_function
def _order_by_share(groups: Ints, k: int, classes: Ints, order: Ints) -> None:
    """Shell-sort the groups into `order[0]` by the share of class k. Shares that tie keep the labels' order."""
    count, gap = len(groups), 1
    for group in range(count):
        order[0, group] = group
        order[1, group] = np.int64(groups[group, k] / weight_of(groups[group], classes) * 2.0**44 + 0.5)
    while gap < count // 3:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, count):
            group, share, at = order[0, start], order[1, start], start
            while at >= gap and (order[1, at - gap], order[0, at - gap]) > (share, group):
                order[0, at], order[1, at] = order[0, at - gap], order[1, at - gap]
                at -= gap
            order[0, at], order[1, at] = group, share
        gap //= 3


@device_function
def _list_subset(
    search: Record, labels: Ints, side_of_group: Ints, pool_side: int, classes: Ints, best: Ints, subsets: Ints
) -> None:
    """List the labels that go left, having turned the test so that missing values and unseen labels go right.

    Where no row lacks a value, those go with the pool, or else with the heavier side.
    """
    if labels[-1] == MISSING:
        listed = RIGHT if side_of_group[len(labels) - 1] == LEFT else LEFT
    elif pool_side != NONE:
        listed = RIGHT if pool_side == LEFT else LEFT
    else:
        listed = RIGHT if left_is_heavier(weight_of(best[LEFT], classes), weight_of(best[RIGHT], classes)) else LEFT
    search.subset_end = search.subset_start
    for group, label in enumerate(labels):
        if side_of_group[group] == listed:
            subsets[search.subset_end] = label
            search.subset_end += 1
    if listed == RIGHT:
        for k in range(best.shape[1]):
            best[LEFT, k], best[RIGHT, k] = best[RIGHT, k], best[LEFT, k]
