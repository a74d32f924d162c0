"""Scanning the tests on a nominal column.

The node's rows fall into *groups*: one for each label present and, in a tree, one for missing values. A stump sets
one label against the rest. A tree tries subsets of the groups: the prefixes of each of the criterion's orderings or,
where those may miss the best and the groups are few, all subsets. Many labels are pooled first: see `pooling.py`.
"""

from ensemble.core.arrays import Ints
from ensemble.data.index import MISSING
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import add_row, cost_of, n_orderings, ordering_key, weight_of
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
        add_row(groups[count - 1], statistics, row, 1)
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
    scored: Ints,
    channels: Ints,
    best: Ints,
) -> None:
    """Evaluate the column's splits. If one is the best so far, list its left labels in `growth.subsets`."""
    groups, labels, sides, side_of = buffers.groups, buffers.group_labels, buffers.sides, buffers.side_of_group
    if growth.limits[0].is_stump:
        _scan_labels(search, groups, labels[:count], n_labels, sides, scored, best)
        if search.column == search.at_column:
            growth.subsets[search.subset_start], search.subset_end = search.cut, search.subset_start + 1
        return
    labels[count] = MISSING
    for k in channels:
        groups[count, k] = sides[MISSING_SIDE, k]
    count += search.at_missing != NONE
    scanned, pool, is_pooled = groups[:count], NONE, growth.has_many_labels[search.at_column]
    if is_pooled:
        if count < 2 or _cost_apart(search, scanned, scored) > search.limit:
            return
        measure_labels(growth, buffers, search, rows, rank, count, scored)
        n_scanned, pool = pool_groups(search, len(rows), count, buffers, scored, channels)
        scanned = buffers.pooling.groups[:n_scanned]
    if len(scanned) > 1:
        _scan_subsets(search, scanned, buffers.group_keys, sides, scored, channels, best)
    if search.column == search.at_column:
        _mark_subset(search, scanned, buffers.group_keys, scored, side_of)
        pool_side = NONE if pool == NONE else side_of[pool]
        if is_pooled:
            _unpool(groups[:count], buffers.pooling.group_of, side_of, channels, best)
        _list_subset(search, labels[:count], side_of, pool_side, scored, best, growth.subsets)


@device_function
def _cost_apart(search: Record, groups: Ints, scored: Ints) -> float:
    """With a branch for each group. No subset of them costs less, pooled and shrunk or not."""
    cost = 0.0
    for group in groups:
        cost += cost_of(search, group, scored)
    return cost


@device_function
def _unpool(groups: Ints, group_of: Ints, side_of_group: Ints, channels: Ints, best: Ints) -> None:
    """Give each label the side of the group that it went to, and sum the two sides as they really are."""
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
    search: Record, groups: Ints, labels: Ints, n_labels: int, sides: Ints, scored: Ints, best_sides: Ints
) -> None:
    """Evaluate each declared label against the rest. Labels that no row has all make the same split."""
    search.least_left = search.least_right = 0
    for position in range(len(labels) + 1):
        unseen = labels[position - 1] + 1 if position else 0
        if unseen < (labels[position] if position < len(labels) else n_labels):
            evaluate(search, sides, scored, unseen, best_sides)
        if position < len(labels):
            _move_group(sides, groups[position], scored, 1)
            evaluate(search, sides, scored, labels[position], best_sides)
            _move_group(sides, groups[position], scored, -1)


@device_function
def _scan_subsets(
    search: Record, groups: Ints, order: Ints, sides: Ints, scored: Ints, channels: Ints, best_sides: Ints
) -> None:
    count = len(groups)
    if _tries_all_subsets(search, count, scored):
        subset = 0
        for turn in range(1, 1 << (count - 1)):  # In Gray code each subset differs from the last by one group.
            flipped = 0
            while not turn >> flipped & 1:
                flipped += 1
            subset ^= 1 << flipped
            _move_group(sides, groups[flipped], channels, 1 if subset >> flipped & 1 else -1)
            evaluate(search, sides, scored, subset, best_sides)
        return
    for k in scored[: n_orderings(scored)]:
        _sort_groups(groups, k, scored, order)
        for size in range(1, count):
            _move_group(sides, groups[order[0, size - 1]], channels, 1)
            evaluate(search, sides, scored, k * count + size, best_sides)
        for size in range(1, count):
            _move_group(sides, groups[order[0, size - 1]], channels, -1)


@device_function
def _mark_subset(search: Record, groups: Ints, order: Ints, scored: Ints, side_of_group: Ints) -> None:
    """Spell out the subset that `_scan_subsets` left in `search.cut`."""
    count = len(groups)
    if _tries_all_subsets(search, count, scored):
        for group in range(count):
            side_of_group[group] = LEFT if search.cut >> group & 1 else RIGHT
    else:
        _sort_groups(groups, search.cut // count, scored, order)
        for position in range(count):
            side_of_group[order[0, position]] = LEFT if position < search.cut % count else RIGHT


@inlined
def _tries_all_subsets(search: Record, count: int, scored: Ints) -> bool:
    return count <= FEW_GROUPS and (n_orderings(scored) > 1 or search.min_leaf > 1)


@device_function
def _sort_groups(groups: Ints, k: int, scored: Ints, order: Ints) -> None:
    """Shell-sort the groups into `order[0]` by the ordering of channel k. Those that tie keep the labels' order."""
    count, gap = len(groups), 1
    for group in range(count):
        order[0, group] = group
        order[1, group] = ordering_key(groups[group], k, scored)
    while gap < count // 3:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, count):
            group, key, at = order[0, start], order[1, start], start
            while at >= gap and (order[1, at - gap], order[0, at - gap]) > (key, group):
                order[0, at], order[1, at] = order[0, at - gap], order[1, at - gap]
                at -= gap
            order[0, at], order[1, at] = group, key
        gap //= 3


@device_function
def _list_subset(
    search: Record, labels: Ints, side_of_group: Ints, pool_side: int, scored: Ints, best: Ints, subsets: Ints
) -> None:
    """List the labels that go left, having turned the test so that missing values and unseen labels go right.

    Where no row lacks a value, those go with the pool, or else with the heavier side.
    """
    if labels[-1] == MISSING:
        listed = RIGHT if side_of_group[len(labels) - 1] == LEFT else LEFT
    elif pool_side != NONE:
        listed = RIGHT if pool_side == LEFT else LEFT
    else:
        listed = RIGHT if left_is_heavier(weight_of(best[LEFT], scored), weight_of(best[RIGHT], scored)) else LEFT
    search.subset_end = search.subset_start
    for group, label in enumerate(labels):
        if side_of_group[group] == listed:
            subsets[search.subset_end] = label
            search.subset_end += 1
    if listed == RIGHT:
        for k in range(best.shape[1]):
            best[LEFT, k], best[RIGHT, k] = best[RIGHT, k], best[LEFT, k]
