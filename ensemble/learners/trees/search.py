"""The second phase of the exact search: offer candidates in their order for ties.

Only the bins whose bound beats the best so far are opened. A small node's rows are simply sorted.
"""

import numpy as np

from ensemble.core.arrays import Floats, Int, Ints
from ensemble.core.compiled import inlined, step
from ensemble.core.radix import bit_length
from ensemble.data.index import LANES, MISSING, NUMERIC, ORDER, RANK, Index
from ensemble.learners.trees.bounds import EDGE, bound_bins, lower_limit
from ensemble.learners.trees.histogram import pays_to_bin, sum_column
from ensemble.learners.trees.impurity import offer
from ensemble.learners.trees.nodes import place_of
from ensemble.learners.trees.nominal import group_bins, group_rows, offer_groups
from ensemble.learners.trees.numeric import move_bins, pick_rows, scan_rows, sort_rows
from ensemble.learners.trees.refining import ranks_left_open, refine
from ensemble.learners.trees.scanning import begin_search, list_columns, share_limit, start_scan
from ensemble.learners.trees.state import ABSENT, NONE, Job, Record, Scratch
from ensemble.learners.trees.survey import bound_column


@inlined
def search_item(index: Index, job: Job, scratch: Scratch, item: Record, best: Ints) -> None:
    """With `max_features`, more columns are drawn for as long as none has a candidate."""
    growing, rules = job.growing[item.node], job.rules[0]
    channels = scratch.classes[: begin_search(item, job, scratch, item.node)]
    classes, rows = channels[: len(channels) - (rules.min_leaf > 1)], job.rows[place_of(growing)]
    columns = scratch.columns[: list_columns(job, item, scratch.columns)]
    slot = scratch.thread if growing.slot == NONE else growing.slot
    for start in range(0, len(columns), rules.max_features):
        drawn = columns[start : start + rules.max_features]
        if rules.max_features < len(columns):
            seed = rules.seed + (growing.start << 32) + growing.depth * 0x9E3779B1
            _draw_columns(columns, start, start + len(drawn), seed)
        for column in drawn:
            if growing.slot == NONE and _is_binned(index, job, growing, column, len(classes)):
                histogram, words = job.histograms[slot, column], index.bins[column // LANES]
                sum_column(
                    histogram,
                    index.n_bins[column],
                    words,
                    column % LANES,
                    rows,
                    job.by_row,
                    channels,
                    rules.min_leaf > 1,
                )
                bound_column(index, job, scratch, item, slot, column, channels)
        for column in drawn:
            item.at_column = column
            share_limit(item, growing)
            _search_column(index, job, scratch, item, slot, classes, channels, best)
        share_limit(item, growing)
        if item.column != NONE:
            break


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
def _search_column(
    index: Index, job: Job, scratch: Scratch, search: Record, slot: int, classes: Ints, channels: Ints, best: Ints
) -> None:
    column, growing, rules = search.at_column, job.growing[search.node], job.rules[0]
    sides, groups, labels, by_row = scratch.sides, scratch.groups, scratch.group_labels, job.by_row
    rank, rows, n_labels = index.ranking[column, RANK], job.rows[place_of(growing)], index.n_labels[column]
    histogram, binned, size = job.histograms[slot, column], _is_binned(index, job, growing, column, len(classes)), 0
    bounds = job.bounds[slot, column]
    if binned and n_labels == NUMERIC and min(bounds[0, 0], bounds[-1, 0]) > search.limit:
        return
    for k in channels:
        sides[ABSENT, k] = histogram[k, 0] if binned else 0
    if not binned:
        high = len(rank) if n_labels == NUMERIC else n_labels
        size = sort_rows(rank, rows, 0, high, scratch.keys, scratch.counts, scratch.ordered)
    if not binned and size < len(rows):
        for row in rows:
            if rank[row] == MISSING:
                sides[ABSENT, by_row.y[row]] += by_row.mass[row]
                sides[ABSENT, -1] += by_row.copies[row]
    way = 0
    while start_scan(search, rules, sides, channels, way):
        if n_labels != NUMERIC:
            if binned:
                size = group_bins(histogram, index.n_bins[column], channels, groups, labels)
            else:
                size = group_rows(scratch.ordered[:size], rank, by_row, channels, groups, labels)
            offer_groups(search, rules.is_stump != 0, size, n_labels, scratch, classes, channels, best, job.subsets)
            return
        if not binned:
            _scan_ordered(job, scratch, search, scratch.ordered[:size], rank, channels, best)
        elif bounds[way, 0] + search.fixed_cost <= search.limit:
            _open_bins(index, job, scratch, search, slot, way, channels, best)
        way += 1


@inlined
def _open_bins(
    index: Index, job: Job, scratch: Scratch, search: Record, slot: int, way: int, channels: Ints, best: Ints
) -> None:
    """Offer the thresholds in and after each bin whose bound is low enough."""
    column, growing, sides = search.at_column, job.growing[search.node], scratch.sides
    histogram, bounds, bin_start = job.histograms[slot, column], job.bounds[slot, column, way], index.bin_start[column]
    rank, rows = index.ranking[column, RANK], job.rows[place_of(growing)]
    mixed, classes = index.mixed[column, : index.n_bins[column]], channels[: len(channels) - (search.min_leaf > 1)]
    if growing.tag and index.fine_mixed.shape[1]:
        n_open = ranks_left_open(
            job.bounds[slot, column, way],
            index.mixed[column, : index.n_bins[column]],
            index.bin_start[column],
            search.limit - search.fixed_cost,
        )
        fine_slot = refine(index, job, scratch, search, slot, n_open, channels)
        if fine_slot != NONE:
            histogram, bounds = job.fine_histograms[fine_slot, column], scratch.fine_bounds
            bin_start, mixed = index.fine_start[column], index.fine_mixed[column]
            bound_bins(search, histogram, mixed, sides, classes, scratch.curves, bounds)
            lower_limit(search, scratch.curves[EDGE, 1 : len(mixed)])
    moved = 1
    while True:
        b = _next_open(bounds[: len(mixed)], moved, search.limit - search.fixed_cost)
        if b == len(mixed):
            return
        move_bins(sides, histogram, moved, b + (not mixed[b]), channels)
        moved = b + 1
        if not mixed[b]:
            offer(search, sides, classes, bin_start[b], best)
            continue
        while moved < len(mixed) and mixed[moved] and bounds[moved] + search.fixed_cost <= search.limit:
            moved += 1
        low, high = bin_start[b], bin_start[moved]
        ordered = index.ranking[column, ORDER, low:high]
        if not growing.tag or len(ordered) >= 2 * len(rows):
            ordered = scratch.ordered[: sort_rows(rank, rows, low, high, scratch.keys, scratch.counts, scratch.ordered)]
        elif len(rows) < len(rank):
            ordered = scratch.ordered[: pick_rows(ordered, job.tags, growing.tag, scratch.ordered)]
        _scan_ordered(job, scratch, search, ordered, rank, channels, best)


@step
def _next_open(bounds: Floats, start: int, limit: float) -> int:
    rest = bounds[start:]
    for b in range(len(rest)):
        if rest[b] <= limit:
            return start + b
    return len(bounds)


@inlined
def _scan_ordered(
    job: Job, scratch: Scratch, search: Record, rows: Ints, rank: Ints, channels: Ints, best: Ints
) -> None:
    """Strips grow with the root of the node's size, as the noise in its costs does."""
    growing = job.growing[search.node]
    fineness = max(2, bit_length(growing.end - growing.start) // 2 - 4)
    scan_rows(search, rows, fineness, rank, job.by_row, scratch.strips, scratch.curves, scratch.sides, channels, best)
