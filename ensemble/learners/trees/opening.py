"""Opening the bins of a numeric column whose bounds have not ruled them out."""

from ensemble.core.arrays import Floats, Ints
from ensemble.core.radix import bit_length
from ensemble.data.index import ORDER, RANK, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.learners.trees.bounds import EDGE, bound_bins, lower_limit
from ensemble.learners.trees.impurity import offer
from ensemble.learners.trees.nodes import place_of
from ensemble.learners.trees.numeric import move_bins, pick_rows, scan_rows, sort_rows
from ensemble.learners.trees.refining import refine
from ensemble.learners.trees.state import NONE, Job, Record, Scratch


@inlined
def open_bins(
    index: Index, job: Job, scratch: Scratch, search: Record, slot: int, way: int, channels: Ints, best: Ints
) -> None:
    """Offer the thresholds in and after each bin whose bound is low enough."""
    column, growing, sides = search.at_column, job.growing[search.node], scratch.sides
    histogram, bounds, bin_start = job.histograms[slot, column], job.bounds[slot, column, way], index.bin_start[column]
    rank, rows = index.ranking[column, RANK], job.rows[place_of(growing)]
    mixed, classes = index.mixed[column, : index.n_bins[column]], channels[: len(channels) - (search.min_leaf > 1)]
    fine_slot = refine(index, job, scratch, search, slot, way, channels) if growing.tag and len(job.refined) else NONE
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
        scan_ordered(job, scratch, search, ordered, rank, channels, best)


@device_function
def _next_open(bounds: Floats, start: int, limit: float) -> int:
    rest = bounds[start:]
    for b in range(len(rest)):
        if rest[b] <= limit:
            return start + b
    return len(bounds)


@inlined
def scan_ordered(
    job: Job, scratch: Scratch, search: Record, rows: Ints, rank: Ints, channels: Ints, best: Ints
) -> None:
    """Strips grow with the root of the node's size, as the noise in its costs does."""
    growing = job.growing[search.node]
    fineness = max(2, bit_length(growing.end - growing.start) // 2 - 4)
    scan_rows(search, rows, fineness, rank, job.by_row, scratch.strips, scratch.curves, scratch.sides, channels, best)
