"""Finding a node's best split: evaluate the candidates of each column, in their order for ties.

Only the bins whose bound beats the best so far are scanned. A small node's rows are simply sorted.
"""

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.data.index import LANES, MISSING, NUMERIC, RANK, Index
from ensemble.jit.decorators import inlined
from ensemble.trees.criteria.criterion import add_row
from ensemble.trees.split.bounding import bound_column
from ensemble.trees.split.candidates import begin_search, n_scored, share_limit, start_scan
from ensemble.trees.split.histogram import add_column, clear, pays_to_bin
from ensemble.trees.split.nominal import group_bins, group_rows, scan_groups
from ensemble.trees.split.numeric import scan_bins, scan_ordered, sort_rows
from ensemble.trees.state import MISSING_SIDE, NONE, Buffers, Growth, Record, rows_of


@inlined
def find_best_split(index: Index, growth: Growth, buffers: Buffers, item: Record, best: Ints) -> None:
    """With `max_features`, more columns are drawn for as long as none has a candidate."""
    growing, limits = growth.growing[item.node], growth.limits[0]
    channels = buffers.channels[: begin_search(item, growth, buffers, item.node)]
    scored, rows = channels[: n_scored(limits, channels)], growth.rows[rows_of(growing)]
    columns = buffers.columns[: item.end_column - item.first_column]
    for at in range(len(columns)):
        columns[at] = item.first_column + at
    slot = buffers.thread if growing.slot == NONE else growing.slot
    for start in range(0, len(columns), limits.max_features):
        drawn = columns[start : start + limits.max_features]
        if limits.max_features < len(columns):
            seed = limits.seed + (growing.start << 32) + growing.depth * 0x9E3779B1
            _draw_columns(columns, start, start + len(drawn), seed)
        for column in drawn:
            if growing.slot == NONE and _is_binned(index, growth, growing, column, len(scored)):
                histogram, words = growth.histograms[slot, column], index.bins[column // LANES]
                clear(growth.histograms[slot, column:], index.n_bins[column : column + 1], channels)
                add_column(histogram, words, column % LANES, rows, growth.statistics, limits.min_leaf > 1)
                bound_column(index, growth, buffers, item, slot, column, channels)
        for column in drawn:
            item.at_column = column
            share_limit(item, growing)
            _search_column(index, growth, buffers, item, slot, scored, channels, best)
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
def _is_binned(index: Index, growth: Growth, growing: Record, column: int, n_channels: int) -> bool:
    n_bins = index.n_bins[column] if growth.histograms.shape[3] else 0
    return n_bins > 0 if growing.slot != NONE else pays_to_bin(growing.end - growing.start, n_bins, n_channels)


@inlined
def _search_column(
    index: Index, growth: Growth, buffers: Buffers, search: Record, slot: int, scored: Ints, channels: Ints, best: Ints
) -> None:
    column, growing, limits = search.at_column, growth.growing[search.node], growth.limits[0]
    sides, groups, labels, statistics = buffers.sides, buffers.groups, buffers.group_labels, growth.statistics
    rank, rows, n_labels = index.ranking[column, RANK], growth.rows[rows_of(growing)], index.n_labels[column]
    histogram, binned, size = (
        growth.histograms[slot, column],
        _is_binned(index, growth, growing, column, len(scored)),
        0,
    )
    bounds = growth.bounds[slot, column]
    if binned and n_labels == NUMERIC and min(bounds[0, 0], bounds[-1, 0]) > search.limit:
        return
    for k in channels:
        sides[MISSING_SIDE, k] = histogram[k, 0] if binned else 0
    if not binned:
        high = len(rank) if n_labels == NUMERIC else n_labels
        size = sort_rows(rank, rows, 0, high, buffers.keys, buffers.counts, buffers.ordered)
    if not binned and size < len(rows):
        for row in rows:
            if rank[row] == MISSING:
                add_row(sides[MISSING_SIDE], statistics, row, 1)
                sides[MISSING_SIDE, -1] += statistics.copies[row]
    direction = 0
    while start_scan(search, limits, sides, channels, direction):
        if n_labels != NUMERIC:
            if binned:
                size = group_bins(histogram, index.n_bins[column], channels, groups, labels)
            else:
                size = group_rows(buffers.ordered[:size], rank, statistics, channels, groups, labels)
            scan_groups(growth, buffers, search, rows, rank, size, n_labels, scored, channels, best)
            return
        if not binned:
            scan_ordered(growth, buffers, search, buffers.ordered[:size], rank, channels, best)
        elif bounds[direction, 0] + search.fixed_cost <= search.limit:
            scan_bins(index, growth, buffers, search, slot, direction, channels, best)
        direction += 1
