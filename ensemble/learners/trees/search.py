"""The exact search for each node's cheapest split.

A first pass bounds every bin of every column, and finds the cheapest bin edge. A second offers candidates in their
order for ties, opening only the bins whose bound beats the best so far. A small node's rows are simply sorted.
"""

import numpy as np

from ensemble.core.arrays import TIE, Ints
from ensemble.core.compiled import inlined, kernel
from ensemble.data.index import MISSING, NUMERIC, Index
from ensemble.learners.trees.bounds import bound_bins
from ensemble.learners.trees.histogram import blocks_of_part, pays_to_bin, sum_column
from ensemble.learners.trees.impurity import cost_of, mass_of, offer
from ensemble.learners.trees.nominal import (
    add_missing_group,
    group_bins,
    group_rows,
    list_subset,
    mark_subset,
    offer_labels,
    offer_subsets,
)
from ensemble.learners.trees.numeric import move_bins, scan_rows
from ensemble.learners.trees.sorting import pick_keys, sort_keys
from ensemble.learners.trees.state import ABSENT, LEFT, NONE, RIGHT, WHOLE, Job, Record, Scratch

_NEARLY_PURE = 1e-5
"""A purer node splits only if that gains something. With all candidates tied, it would shed one row a level."""


@kernel
def search_batch(index: Index, job: Job, scratch: Scratch, part: int, parts: int) -> None:
    """Search one thread's share of the columns, for each node of the batch."""
    progress, rules = job.progress[0], job.rules[0]
    first_block, end_block = blocks_of_part(index, part, parts)
    lanes, subsets_used = index.bins.shape[2], 0
    for position in range(progress.batch_end - progress.head):
        node = job.queue[(progress.head + position) % len(job.queue)]
        search, best = job.searches[part, position], job.best_sides[part, position]
        present = _begin(search, rules, job.growing[node], job.tallies[node], scratch.sides, scratch.classes)
        classes, channels = scratch.classes[:present], scratch.classes[: present + (rules.min_leaf > 1)]
        search.subset_start = search.subset_end = subsets_used
        columns = scratch.columns[: _list_columns(job.columns, first_block * lanes, end_block * lanes, scratch.columns)]
        for start in range(0, len(columns), rules.max_features):
            drawn = columns[start : start + rules.max_features]
            if rules.max_features < len(columns):
                _draw_columns(columns, start, start + len(drawn), rules.seed + (node << 32))
            _bound_columns(index, job, scratch, node, search, drawn, classes, channels)
            for column in drawn:
                search.at_column = column
                _search_column(index, job, scratch, node, search, classes, channels, best, job.subsets[part])
            if search.column != NONE:
                break
        subsets_used = search.subset_end


@inlined
def _begin(search: Record, rules: Record, growing: Record, tally: Ints, sides: Ints, room: Ints) -> int:
    """Reset the search. List the classes present in `room`, and return how many they are."""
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
def _list_columns(allowed: Ints, first: int, end: int, room: Ints) -> int:
    count = 0
    for column in allowed:
        room[count] = column
        count += first <= column < end
    return count


@inlined
def _draw_columns(columns: Ints, start: int, end: int, seed: int) -> None:
    """Some steps of a shuffle. It depends on the seed alone, so a second search draws the same."""
    for at in range(start, end):
        mixed = (seed * 0x2545F4914F6CDD1D + at + 1) * 0x61C8864680B583EB
        mixed = (mixed ^ (mixed >> 31)) * 0x3C79AC492BA7B653
        other = at + (((mixed ^ (mixed >> 29)) >> 16 & 0xFFFFFFFF) * (len(columns) - at) >> 32)
        columns[at], columns[other] = columns[other], columns[at]


@inlined
def _is_binned(index: Index, job: Job, growing: Record, column: int, n_classes: int) -> bool:
    n_bins = index.n_bins[column] * (job.histograms.shape[3] > 0)
    return n_bins > 0 if growing.slot != NONE else pays_to_bin(growing.end - growing.start, n_bins, n_classes)


@inlined
def _ways_for_missing(sides: Ints, classes: Ints, is_stump: bool) -> int:
    return 1 if is_stump or mass_of(sides[ABSENT], classes) == 0 else 2


@inlined
def _start_scan(search: Record, sides: Ints, classes: Ints, channels: Ints, is_stump: bool, way: int) -> None:
    """Put every row that has a value on the right. A tree tries the others on the right first, then on the left."""
    search.at_missing = ABSENT if is_stump else LEFT if way else RIGHT
    for k in channels:
        sides[LEFT, k] = sides[ABSENT, k] if search.at_missing == LEFT else 0
        sides[RIGHT, k] = sides[WHOLE, k] - (0 if search.at_missing == RIGHT else sides[ABSENT, k])
    third_branch = is_stump and mass_of(sides[ABSENT], classes) > 0
    search.fixed_cost = cost_of(search, sides[ABSENT], classes) if third_branch else 0.0
    search.least_left, search.least_right = 1, not third_branch


@inlined
def _bound_columns(
    index: Index, job: Job, scratch: Scratch, node: int, search: Record, columns: Ints, classes: Ints, channels: Ints
) -> None:
    growing, sides, is_stump = job.growing[node], scratch.sides, job.rules[0].is_stump != 0
    histogram = job.histograms[growing.slot]
    for column in columns:
        if not _is_binned(index, job, growing, column, len(classes)):
            continue
        if growing.slot == NONE:
            sum_column(histogram, index, job, column, job.rows[growing.start : growing.end], channels)
        if index.n_labels[column] == NUMERIC:
            search.at_column, mixed = column, index.mixed[column, : index.n_bins[column]]
            for k in channels:
                sides[ABSENT, k] = histogram[k, column, 0]
            for way in range(_ways_for_missing(sides, classes, is_stump)):
                _start_scan(search, sides, classes, channels, is_stump, way)
                bound_bins(search, histogram, mixed, sides, classes, scratch.curves, scratch.bounds[column, way])


@inlined
def _search_column(
    index: Index,
    job: Job,
    scratch: Scratch,
    node: int,
    search: Record,
    classes: Ints,
    channels: Ints,
    best: Ints,
    subsets: Ints,
) -> None:
    column, growing, sides, is_stump = search.at_column, job.growing[node], scratch.sides, job.rules[0].is_stump != 0
    rank, rows, n_labels = index.rank[column], job.rows[growing.start : growing.end], index.n_labels[column]
    histogram, binned = job.histograms[growing.slot], _is_binned(index, job, growing, column, len(classes))
    for k in channels:
        sides[ABSENT, k] = histogram[k, column, 0] if binned else 0
    keys = scratch.keys[0, :0]
    if not binned:
        high = len(rank) if n_labels == NUMERIC else n_labels
        keys = scratch.keys[0, : sort_keys(rank, rows, 0, high, scratch.keys, scratch.counts)]
        for row in rows[: len(rows) * (len(keys) < len(rows))]:
            if rank[row] == MISSING:
                sides[ABSENT, job.y[row]] += job.mass[row]
                sides[ABSENT, -1] += job.copies[row]
    if n_labels == NUMERIC:
        for way in range(_ways_for_missing(sides, classes, is_stump)):
            _start_scan(search, sides, classes, channels, is_stump, way)
            if not binned:
                scan_rows(search, keys, job.y, job.mass, job.copies, sides, classes, best)
            elif scratch.bounds[column, way, 0] + search.fixed_cost <= search.limit:
                _scan_bins(index, job, scratch, node, search, way, classes, channels, best)
        return
    groups, labels = scratch.groups, scratch.group_labels
    if binned:
        count = group_bins(histogram, column, index.n_bins[column], channels, groups, labels)
    else:
        count = group_rows(keys, job.y, job.mass, job.copies, channels, groups, labels)
    _start_scan(search, sides, classes, channels, is_stump, 0)
    if is_stump:
        offer_labels(search, groups, labels[:count], n_labels, sides, classes, best)
        if search.column == column:
            subsets[search.subset_start], search.subset_end = search.cut, search.subset_start + 1
        return
    count = add_missing_group(sides[ABSENT], classes, channels, groups, labels, count)
    if count > 1:
        offer_subsets(search, groups[:count], scratch.group_keys, sides, classes, channels, best)
        if search.column == column:
            mark_subset(search, groups[:count], scratch.group_keys, classes, scratch.side_of_group)
            list_subset(search, labels[:count], scratch.side_of_group, classes, best, subsets)


@inlined
def _scan_bins(
    index: Index,
    job: Job,
    scratch: Scratch,
    node: int,
    search: Record,
    way: int,
    classes: Ints,
    channels: Ints,
    best: Ints,
) -> None:
    """Offer the thresholds in and after each bin whose bound is low enough."""
    column, growing, sides = search.at_column, job.growing[node], scratch.sides
    rank, rows, n_bins = index.rank[column], job.rows[growing.start : growing.end], index.n_bins[column]
    histogram, bounds, mixed = job.histograms[growing.slot], scratch.bounds[column, way], index.mixed[column]
    moved = 1
    for b in range(1, n_bins):
        if b < moved or bounds[b] + search.fixed_cost > search.limit:
            continue
        move_bins(sides, histogram, column, moved, b + (not mixed[b]), channels)
        moved = b + 1
        if not mixed[b]:
            offer(search, sides, classes, np.int64(index.bin_start[column, b]), best)
            continue
        while moved < n_bins and mixed[moved] and bounds[moved] + search.fixed_cost <= search.limit:
            moved += 1
        low, high = np.int64(index.bin_start[column, b]), np.int64(index.bin_start[column, moved])
        if high - low < len(rows):
            size = pick_keys(rank, index.order[column, low:high], job.node_of, node, scratch.keys[0])
        else:
            size = sort_keys(rank, rows, low, high, scratch.keys, scratch.counts)
        scan_rows(search, scratch.keys[0, :size], job.y, job.mass, job.copies, sides, classes, best)
