"""Offering the thresholds of a numeric column, from the lowest up."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import inlined, step
from ensemble.core.radix import bit_length, key_of, sort_keys
from ensemble.data.index import MAX_BINS
from ensemble.learners.trees.bounds import bound_bins
from ensemble.learners.trees.impurity import offer
from ensemble.learners.trees.state import LEFT, RIGHT, ByRow, FineBins, Record


@step
def sort_rows(rank: Ints, rows: Ints, low: int, high: int, keys: Ints, counts: Ints, ordered: Ints) -> int:
    """Sort into `ordered` those rows whose rank is in `range(low, high)`, and return how many they are."""
    size = 0
    for row in rows:
        keys[0, np.uint32(size)] = key_of(rank[row] - low, row)
        size += np.uint64(rank[row] - low) < np.uint64(high - low)
    sort_keys(keys, size, bit_length(high - low - 1), counts, ordered)
    return size


@step
def pick_rows(candidates: Ints, node_of: Ints, node: int, ordered: Ints) -> int:
    """As `sort_rows`, by picking the node's rows out of a stretch of the table's own order."""
    size = 0
    for row in candidates:
        ordered[np.uint32(size)] = row
        size += node_of[row] == node
    return size


@step
def move_bins(sides: Ints, histogram: Ints, start: int, end: int, channels: Ints) -> None:
    """Move a run of bins from the right side to the left."""
    for k in channels:
        moved, masses = 0, histogram[k, start:end]
        for b in range(len(masses)):
            moved += masses[b]
        sides[LEFT, k] += moved
        sides[RIGHT, k] -= moved


@step
def scan_rows(
    search: Record,
    rows: Ints,
    width: int,
    rank: Ints,
    by_row: ByRow,
    fine: FineBins,
    curves: Floats,
    sides: Ints,
    channels: Ints,
    best_sides: Ints,
) -> None:
    """Move sorted rows from the right side to the left. Many rows are first put in fine bins, and those are bounded."""
    classes, start = channels[: len(channels) - (search.min_leaf > 1)], 0
    while len(rows) - start > 2 * width:
        n_bins, moved = _fill_fine_bins(rows, start, width, rank, by_row, fine, channels, search.min_leaf > 1), 1
        bound_bins(search, fine.histogram, fine.mixed[:n_bins], sides, classes, curves, fine.bounds)
        for b in range(1, n_bins if fine.bounds[0] + search.fixed_cost <= search.limit else 0):
            if fine.bounds[b] + search.fixed_cost <= search.limit:
                move_bins(sides, fine.histogram, moved, b, channels)
                _offer_each(search, rows[fine.ends[b - 1] : fine.ends[b]], rank, by_row, sides, classes, best_sides)
                moved = b + 1
        move_bins(sides, fine.histogram, moved, n_bins, channels)
        start = fine.ends[n_bins - 1]
    _offer_each(search, rows[start:], rank, by_row, sides, classes, best_sides)


@inlined
def _fill_fine_bins(
    rows: Ints, start: int, width: int, rank: Ints, by_row: ByRow, fine: FineBins, channels: Ints, counting: bool
) -> int:
    n_bins, fine.ends[0] = 1, start
    for k in channels:
        for b in range(min(MAX_BINS, (len(rows) - start) // width + 2)):
            fine.histogram[k, b] = 0
    while start < len(rows) and n_bins < MAX_BINS:
        end = min(start + width, len(rows))
        highest = rank[rows[np.uint32(end - 1)]]
        while end < len(rows) and rank[rows[np.uint32(end)]] == highest:
            end += 1
        at = np.uint32(n_bins)
        for position in range(start, end):
            row = rows[np.uint32(position)]
            fine.histogram[by_row.y[row], at] += by_row.mass[row]
            if counting:
                fine.histogram[-1, at] += by_row.copies[row]
        fine.ends[at] = end
        n_bins, start = n_bins + 1, end
    return n_bins


@step
def _offer_each(search: Record, rows: Ints, rank: Ints, by_row: ByRow, sides: Ints, classes: Ints, best_sides: Ints) -> None:
    """Offer the threshold after each distinct value."""
    for position in range(len(rows)):
        row = rows[position]
        sides[LEFT, by_row.y[row]] += by_row.mass[row]
        sides[RIGHT, by_row.y[row]] -= by_row.mass[row]
        if search.min_leaf > 1:
            sides[LEFT, -1] += by_row.copies[row]
            sides[RIGHT, -1] -= by_row.copies[row]
        if position + 1 == len(rows) or rank[rows[position + 1]] != rank[row]:
            offer(search, sides, classes, rank[row], best_sides)
