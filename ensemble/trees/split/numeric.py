"""Scanning the thresholds of a numeric column, from the lowest up, in the bins that their bounds have not pruned."""

import numpy as np

from ensemble.core.arrays import Floats, Int, Ints
from ensemble.core.radix import bit_length, key_of, sort_keys
from ensemble.data.index import MAX_BINS, ORDER, RANK, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.impurity import SLACK
from ensemble.trees.criteria.impurity_bounds import EDGE, bound_bins, lower_limit
from ensemble.trees.split.candidates import evaluate
from ensemble.trees.split.fine_histogram import refine
from ensemble.trees.state import LEFT, NONE, RIGHT, Blocks, Buffers, Growth, Record, RowStatistics, rows_of


@device_function
def sort_rows(rank: Ints, rows: Ints, low: int, high: int, keys: Ints, counts: Ints, ordered: Ints) -> int:
    """Sort into `ordered` those rows whose rank is in `range(low, high)`, and return how many they are."""
    size: Int = 0
    for row in rows:
        keys[0, np.uint32(size)] = key_of(rank[row] - low, row)
        size += np.uint64(rank[row] - low) < np.uint64(high - low)
    sort_keys(keys, size, bit_length(high - low - 1), counts, ordered)
    return size


@device_function
def pick_rows(candidates: Ints, marks: Ints, wanted: int, ordered: Ints) -> int:
    """List the candidates that have the wanted mark. From a stretch of the table's own order, they come sorted."""
    size = 0
    for position in range(len(candidates)):
        ordered[np.uint32(size)] = row = candidates[position]
        size += marks[row] == wanted
    return size


@device_function
def move_bins(sides: Ints, histogram: Ints, start: int, end: int, channels: Ints) -> None:
    """Move a run of bins from the right side to the left."""
    for k in channels:
        moved, fixed_weights = 0, histogram[k, start:end]
        for b in range(len(fixed_weights)):
            moved += fixed_weights[b]
        sides[LEFT, k] += moved
        sides[RIGHT, k] -= moved


@device_function
def scan_rows(
    search: Record,
    rows: Ints,
    block_bits: int,
    rank: Ints,
    statistics: RowStatistics,
    blocks: Blocks,
    curves: Floats,
    sides: Ints,
    channels: Ints,
    best_sides: Ints,
) -> None:
    """Move sorted rows from the right side to the left. Many rows are first bounded in strips of 2^fineness."""
    classes, width = channels[: len(channels) - (search.min_leaf > 1)], 1 << block_bits
    for start in range(0, len(rows), (MAX_BINS - 1) * width):
        rest = rows[start:]
        if len(rest) <= 2 * width:
            _scan_each(search, rest, len(rest), rank, statistics, sides, classes, best_sides)
            return
        run = rest[: (MAX_BINS - 1) * width]
        n_bins, moved = 2 + ((len(run) - 1) >> block_bits), 1
        _fill_blocks(blocks.histogram, n_bins, run, block_bits, statistics, channels)
        bound_bins(search, blocks.histogram, blocks.mixed[:n_bins], sides, classes, curves, blocks.bounds)
        if blocks.bounds[0] + search.fixed_cost <= search.limit:
            for b in range(1, n_bins):
                limit, end = curves[EDGE, b] + search.fixed_cost + SLACK, b * width
                if limit < search.limit and (end >= len(rest) or rank[rest[end - 1]] != rank[rest[end]]):
                    search.limit = limit
            for b in range(1, n_bins):
                if blocks.bounds[b] + search.fixed_cost <= search.limit:
                    move_bins(sides, blocks.histogram, moved, b, channels)
                    _scan_each(search, rest[(b - 1) * width :], width, rank, statistics, sides, classes, best_sides)
                    moved = b + 1
        move_bins(sides, blocks.histogram, moved, n_bins, channels)


@device_function
def _fill_blocks(
    histogram: Ints, n_bins: int, rows: Ints, block_bits: int, statistics: RowStatistics, channels: Ints
) -> None:
    if len(channels) == 2 and block_bits >= 3:  # Sums in registers do not wait on each other as those in memory do.
        for b in range(1, n_bins):
            block, both, second = rows[(b - 1) << block_bits : b << block_bits], 0, 0
            for at in range(len(block)):
                fixed_weight = statistics.fixed_weight[block[at]]
                both, second = both + fixed_weight, second + fixed_weight * (statistics.y[block[at]] == channels[1])
            histogram[channels[0], b], histogram[channels[1], b] = both - second, second
        return
    for k in channels:
        for b in range(n_bins):
            histogram[k, b] = 0
    for position in range(len(rows)):
        histogram[statistics.y[rows[position]], np.uint32(1 + (position >> block_bits))] += statistics.fixed_weight[
            rows[position]
        ]
    if channels[-1] == len(histogram) - 1:
        for position in range(len(rows)):
            histogram[-1, np.uint32(1 + (position >> block_bits))] += statistics.copies[rows[position]]


@device_function
def _scan_each(
    search: Record,
    rows: Ints,
    count: int,
    rank: Ints,
    statistics: RowStatistics,
    sides: Ints,
    classes: Ints,
    best_sides: Ints,
) -> None:
    """Move the first `count` rows one by one, and offer the threshold after each distinct value."""
    for position in range(min(count, len(rows))):
        row = rows[position]
        sides[LEFT, statistics.y[row]] += statistics.fixed_weight[row]
        sides[RIGHT, statistics.y[row]] -= statistics.fixed_weight[row]
        if search.min_leaf > 1:
            sides[LEFT, -1] += statistics.copies[row]
            sides[RIGHT, -1] -= statistics.copies[row]
        if position + 1 == len(rows) or rank[rows[position + 1]] != rank[row]:
            evaluate(search, sides, classes, rank[row], best_sides)


@inlined
def scan_bins(
    index: Index,
    growth: Growth,
    buffers: Buffers,
    search: Record,
    slot: int,
    direction: int,
    channels: Ints,
    best: Ints,
) -> None:
    """Offer the thresholds in and after each bin whose bound is low enough."""
    column, growing, sides = search.at_column, growth.growing[search.node], buffers.sides
    histogram, bounds, bin_start = (
        growth.histograms[slot, column],
        growth.bounds[slot, column, direction],
        index.bin_start[column],
    )
    rank, rows = index.ranking[column, RANK], growth.rows[rows_of(growing)]
    mixed, classes = index.mixed[column, : index.n_bins[column]], channels[: len(channels) - (search.min_leaf > 1)]
    fine_slot = (
        refine(index, growth, buffers, search, slot, direction, channels)
        if growing.tag and len(growth.refined)
        else NONE
    )
    if fine_slot != NONE:
        histogram, bounds = growth.fine_histograms[fine_slot, column], buffers.fine_bounds
        bin_start, mixed = index.fine_start[column], index.fine_mixed[column]
        bound_bins(search, histogram, mixed, sides, classes, buffers.curves, bounds)
        lower_limit(search, buffers.curves[EDGE, 1 : len(mixed)])
    moved = 1
    while True:
        b = _next_unpruned(bounds[: len(mixed)], moved, search.limit - search.fixed_cost)
        if b == len(mixed):
            return
        move_bins(sides, histogram, moved, b + (not mixed[b]), channels)
        moved = b + 1
        if not mixed[b]:
            evaluate(search, sides, classes, bin_start[b], best)
            continue
        while moved < len(mixed) and mixed[moved] and bounds[moved] + search.fixed_cost <= search.limit:
            moved += 1
        low, high = bin_start[b], bin_start[moved]
        ordered = index.ranking[column, ORDER, low:high]
        if not growing.tag or len(ordered) >= 2 * len(rows):
            ordered = buffers.ordered[: sort_rows(rank, rows, low, high, buffers.keys, buffers.counts, buffers.ordered)]
        elif len(rows) < len(rank):
            ordered = buffers.ordered[: pick_rows(ordered, growth.tags, growing.tag, buffers.ordered)]
        scan_ordered(growth, buffers, search, ordered, rank, channels, best)


@device_function
def _next_unpruned(bounds: Floats, start: int, limit: float) -> int:
    rest = bounds[start:]
    for b in range(len(rest)):
        if rest[b] <= limit:
            return start + b
    return len(bounds)


@inlined
def scan_ordered(
    growth: Growth, buffers: Buffers, search: Record, rows: Ints, rank: Ints, channels: Ints, best: Ints
) -> None:
    """Strips grow with the root of the node's size, as the noise in its costs does."""
    growing = growth.growing[search.node]
    block_bits = max(2, bit_length(growing.end - growing.start) // 2 - 4)
    scan_rows(
        search, rows, block_bits, rank, growth.statistics, buffers.blocks, buffers.curves, buffers.sides, channels, best
    )
