"""The exact search for each node's cheapest split.

A first phase bounds every bin of every column, and finds the cheapest bin edge. A second offers candidates in their
order for ties, opening only the bins whose bound beats the best so far. A small node's rows are simply sorted.
"""

import numpy as np

from ensemble.core.arrays import Floats, Int, Ints
from ensemble.core.compiled import inlined, step
from ensemble.core.radix import bit_length
from ensemble.core.ties import TIE
from ensemble.data.index import LANES, MISSING, NUMERIC, ORDER, RANK, Index
from ensemble.learners.trees.bounds import EDGE, bound_bins, lowest
from ensemble.learners.trees.histogram import add_rows, clear, pays_to_bin, subtract, sum_column
from ensemble.learners.trees.impurity import SLACK, cost_of, mass_of, offer
from ensemble.learners.trees.nodes import place_of
from ensemble.learners.trees.nominal import group_bins, group_rows, offer_groups
from ensemble.learners.trees.numeric import move_bins, pick_rows, scan_rows, sort_rows
from ensemble.learners.trees.state import ABSENT, LEFT, NONE, RIGHT, WHOLE, Job, Record, Scratch

_NEARLY_PURE = 1e-5
"""A purer node splits only if that gains something. With all candidates tied, it would shed one row a level."""


@inlined
def sum_item(index: Index, job: Job, scratch: Scratch, item: Record) -> None:
    """Make and bound the histogram of the item's node, and then that of its heir, by subtraction."""
    growing, rules, first, end = job.growing[item.node], job.rules[0], item.first_column, item.end_column
    n_bins, counting = index.n_bins[first:end], rules.min_leaf > 1
    histogram, is_own = job.histograms[growing.slot, first:], growing.source == item.node
    channels = scratch.classes[
        : _begin(item, rules, growing, job.tallies[item.node], scratch.sides, scratch.classes) + counting
    ]
    if is_own:
        clear(histogram, n_bins, channels)
    bins = index.bins[first // LANES : (end + LANES - 1) // LANES]
    (_, n_channels, stride), rows = histogram.shape, job.rows[place_of(job.growing[growing.source])]
    add_rows(
        job.flat_histograms[growing.slot, first * n_channels * stride :],
        n_channels,
        stride,
        bins,
        rows,
        job.by_row,
        1 if is_own else -1,
        counting,
    )
    if growing.heir != NONE:
        subtract(job.histograms[job.growing[growing.heir].slot, first:], histogram, n_bins, channels)
    for node in (item.node, growing.heir):
        if node != NONE:
            slot = job.growing[node].slot
            present = _begin(item, rules, job.growing[node], job.tallies[node], scratch.sides, scratch.classes)
            for column in scratch.columns[: _list_columns(job.columns[: rules.n_columns], first, end, scratch.columns)]:
                if index.n_labels[column] == NUMERIC:
                    mixed, bounds = index.mixed[column, : index.n_bins[column]], job.bounds[slot, column]
                    channels = scratch.classes[: present + counting]
                    _bound(
                        item,
                        rules,
                        job.histograms[slot, column],
                        mixed,
                        scratch.sides,
                        channels,
                        scratch.curves,
                        bounds,
                    )
                job.bounds[slot, column, 0, -1] = item.limit


@inlined
def search_item(index: Index, job: Job, scratch: Scratch, item: Record, best: Ints) -> None:
    growing, rules = job.growing[item.node], job.rules[0]
    present = _begin(item, rules, growing, job.tallies[item.node], scratch.sides, scratch.classes)
    channels, allowed, rows = (
        scratch.classes[: present + (rules.min_leaf > 1)],
        job.columns[: rules.n_columns],
        job.rows[place_of(growing)],
    )
    columns = scratch.columns[: _list_columns(allowed, item.first_column, item.end_column, scratch.columns)]
    slot = scratch.thread if growing.slot == NONE else growing.slot
    for column in allowed[: len(allowed) * (growing.slot != NONE)]:
        item.limit = min(item.limit, job.bounds[slot, column, 0, -1])
    for start in range(0, len(columns), rules.max_features):
        drawn = columns[start : start + rules.max_features]
        if rules.max_features < len(columns):
            _draw_columns(
                columns, start, start + len(drawn), rules.seed + (growing.start << 32) + growing.depth * 0x9E3779B1
            )
        for column in drawn[: len(drawn) * (growing.slot == NONE)]:
            if _is_binned(index, job, growing, column, present):
                histogram, mixed = job.histograms[slot, column], index.mixed[column, : index.n_bins[column]]
                sum_column(
                    histogram, len(mixed), index.bins[column // LANES], column % LANES, rows, job.by_row, channels
                )
                if index.n_labels[column] == NUMERIC:
                    _bound(
                        item, rules, histogram, mixed, scratch.sides, channels, scratch.curves, job.bounds[slot, column]
                    )
        for column in drawn:
            item.at_column = column
            _search_column(index, job, scratch, item, slot, channels[:present], channels, best)
        if item.column != NONE:
            break


@step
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
        room[np.uint32(count)] = column
        count += (first <= column) & (column < end)
    return count


@inlined
def _draw_columns(columns: Ints, start: int, end: int, seed: int) -> None:
    """Some steps of a shuffle. It depends on the seed alone, so a second search draws the same."""
    for at in range(start, end):
        mixed = _wrapped(_wrapped(seed, 0x2545F4914F6CDD1D) ^ (at + 1), 0x61C8864680B583EB)
        mixed = _wrapped(mixed ^ (mixed >> 31), 0x3C79AC492BA7B653)
        other = at + (((mixed ^ (mixed >> 29)) >> 16 & 0xFFFFFFFF) * (len(columns) - at) >> 32)
        columns[at], columns[other] = columns[other], columns[at]


@inlined
def _wrapped(number: int, factor: int) -> Int:
    """The low 64 bits of a product. Only unsigned numbers may overflow."""
    return np.int64(np.uint64(number) * np.uint64(factor))


@inlined
def _is_binned(index: Index, job: Job, growing: Record, column: int, n_classes: int) -> bool:
    n_bins = index.n_bins[column] * (job.histograms.shape[3] > 0)
    return n_bins > 0 if growing.slot != NONE else pays_to_bin(growing.end - growing.start, n_bins, n_classes)


@inlined
def _start_scan(search: Record, rules: Record, sides: Ints, channels: Ints, way: int) -> bool:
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


@step
def _bound(
    search: Record,
    rules: Record,
    histogram: Ints,
    mixed: Ints,
    sides: Ints,
    channels: Ints,
    curves: Floats,
    bounds: Floats,
) -> None:
    for k in channels:
        sides[ABSENT, k] = histogram[k, 0]
    way = 0
    while _start_scan(search, rules, sides, channels, way):
        bound_bins(
            search, histogram, mixed, sides, channels[: len(channels) - (rules.min_leaf > 1)], curves, bounds[way]
        )
        search.limit = min(search.limit, lowest(curves[EDGE, 1 : len(mixed)]) + search.fixed_cost + SLACK)
        way += 1


@inlined
def _search_column(
    index: Index, job: Job, scratch: Scratch, search: Record, slot: int, classes: Ints, channels: Ints, best: Ints
) -> None:
    """Offer the tests of a nominal column, or the thresholds in and after each bin whose bound is low enough."""
    column, growing, rules, sides, by_row = (
        search.at_column,
        job.growing[search.node],
        job.rules[0],
        scratch.sides,
        job.by_row,
    )
    rank, rows, n_labels = index.ranking[column, RANK], job.rows[place_of(growing)], index.n_labels[column]
    histogram, binned, size = job.histograms[slot, column], _is_binned(index, job, growing, column, len(classes)), 0
    for k in channels:
        sides[ABSENT, k] = histogram[k, 0] if binned else 0
    if not binned:
        size = sort_rows(
            rank, rows, 0, len(rank) if n_labels == NUMERIC else n_labels, scratch.keys, scratch.counts, scratch.ordered
        )
        for row in rows[: len(rows) * (size < len(rows))]:
            if rank[row] == MISSING:
                sides[ABSENT, by_row.y[row]] += by_row.mass[row]
                sides[ABSENT, -1] += by_row.copies[row]
    way, fineness = 0, max(2, bit_length(len(rows)) // 2 - 4)
    while _start_scan(search, rules, sides, channels, way):
        if n_labels != NUMERIC:
            if binned:
                size = group_bins(histogram, index.n_bins[column], channels, scratch.groups, scratch.group_labels)
            else:
                size = group_rows(scratch.ordered[:size], rank, by_row, channels, scratch.groups, scratch.group_labels)
            offer_groups(search, rules.is_stump != 0, size, n_labels, scratch, classes, channels, best, job.subsets)
            return
        if not binned:
            scan_rows(
                search,
                scratch.ordered[:size],
                fineness,
                rank,
                by_row,
                scratch.fine,
                scratch.curves,
                sides,
                channels,
                best,
            )
        elif job.bounds[slot, column, way, 0] + search.fixed_cost <= search.limit:
            _open_bins(
                index, job, scratch, search, histogram, job.bounds[slot, column, way], fineness, classes, channels, best
            )
        way += 1


@inlined
def _open_bins(
    index: Index,
    job: Job,
    scratch: Scratch,
    search: Record,
    histogram: Ints,
    bounds: Floats,
    fineness: int,
    classes: Ints,
    channels: Ints,
    best: Ints,
) -> None:
    column, sides, ordered = search.at_column, scratch.sides, scratch.ordered
    rank, rows, n_bins = index.ranking[column, RANK], job.rows[place_of(job.growing[search.node])], index.n_bins[column]
    mixed, tag, moved = index.mixed[column], job.growing[search.node].tag, 1
    for b in range(1, n_bins):
        if bounds[b] + search.fixed_cost > search.limit or b < moved:
            continue
        move_bins(sides, histogram, moved, b + (not mixed[b]), channels)
        moved = b + 1
        if not mixed[b]:
            offer(search, sides, classes, index.bin_start[column, b], best)
            continue
        while moved < n_bins and mixed[moved] and bounds[moved] + search.fixed_cost <= search.limit:
            moved += 1
        low, high = index.bin_start[column, b], index.bin_start[column, moved]
        if tag and high < low + 2 * len(rows):
            size = pick_rows(index.ranking[column, ORDER, low:high], job.tags, tag, ordered)
        else:
            size = sort_rows(rank, rows, low, high, scratch.keys, scratch.counts, ordered)
        scan_rows(
            search, ordered[:size], fineness, rank, job.by_row, scratch.fine, scratch.curves, sides, channels, best
        )
