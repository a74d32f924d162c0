"""The mass of each class in each bin of a node: `histogram[class, column, bin]`."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.compiled import inlined, kernel, step
from ensemble.data.index import LANES, Index
from ensemble.learners.trees.state import NONE, Job

_TILE = 4096
"""Rows whose classes and masses stay in the cache while every block of columns takes them."""


@inlined
def blocks_of_part(index: Index, part: int, parts: int) -> tuple[int, int]:
    """The blocks of columns that one of several threads sums and searches."""
    return len(index.bins) * part // parts, len(index.bins) * (part + 1) // parts


@kernel
def sum_batch(index: Index, job: Job, part: int, parts: int) -> None:
    """Make the histogram of each node that has a slot: by subtraction, for the larger of two siblings."""
    progress = job.progress[0]
    first_block, end_block = blocks_of_part(index, part, parts)
    lanes, count = index.bins.shape[2], job.tallies.shape[1] - 1
    counting = job.rules[0].min_leaf > 1
    for position in range(progress.head, progress.batch_end):
        node = job.queue[position % len(job.queue)]
        growing = job.growing[node]
        if growing.slot == NONE or growing.good_enough > -np.inf:
            continue
        histogram = job.histograms[growing.slot]
        source = node if growing.sibling == NONE else growing.sibling
        other = job.growing[source]
        for k in range(count + counting):
            if k == count or job.tallies[source, k]:
                for column in range(first_block * lanes, min(end_block * lanes, len(index.n_bins))):
                    if source == node:
                        _clear(histogram[k, column], index.n_bins[column])
                    elif other.slot != NONE:
                        _subtract(histogram[k, column], job.histograms[other.slot, k, column], index.n_bins[column])
        if source == node or other.slot == NONE:
            sign = 1 if source == node else -1
            for start in range(other.start, other.end, _TILE):
                rows = job.rows[start : min(start + _TILE, other.end)]
                for block in range(first_block, end_block):
                    _add_block(histogram, block, index.bins[block], rows, job.y, job.mass, sign)
                    if counting:
                        _count_block(histogram[count], block, index.bins[block], rows, job.copies, sign)


@inlined
def _clear(bins: Ints, n_bins: int) -> None:
    for b in range(n_bins):
        bins[b] = 0


@inlined
def _subtract(bins: Ints, other: Ints, n_bins: int) -> None:
    for b in range(n_bins):
        bins[b] -= other[b]


@step
def _add_block(histogram: Ints, block: int, bins: Ints, rows: Ints, y: Ints, mass: Ints, sign: int) -> None:
    lanes = np.uint32(bins.shape[1])
    first = np.uint32(block * lanes)
    for row in rows:
        amount, own, bins_of_row = sign * mass[row], histogram[np.uint32(y[row])], bins[row]
        for lane in range(LANES):  # A fixed count, so that the compiler unrolls it.
            if lane == lanes:
                break
            own[first + lane, bins_of_row[lane]] += amount


@step
def _count_block(counts: Ints, block: int, bins: Ints, rows: Ints, copies: Ints, sign: int) -> None:
    for row in rows:
        for lane in range(bins.shape[1]):
            counts[block * bins.shape[1] + lane, bins[row, lane]] += sign * copies[row]


@inlined
def sum_column(histogram: Ints, index: Index, job: Job, column: int, rows: Ints, channels: Ints) -> None:
    """Fill one column, for a node that has no slot."""
    lanes, count = index.bins.shape[2], job.tallies.shape[1] - 1
    bins, lane, at = index.bins[column // lanes], np.uint32(column % lanes), np.uint32(column)
    for k in channels:
        _clear(histogram[k, at], index.n_bins[at])
    for row in rows:
        histogram[np.uint32(job.y[row]), at, bins[row, lane]] += job.mass[row]
    if channels[-1] == count:
        for row in rows:
            histogram[count, at, bins[row, lane]] += job.copies[row]


@inlined
def pays_to_bin(n_rows: int, n_bins: int, n_classes: int) -> bool:
    """Whether bounding every bin of a column is quicker than sorting the rows."""
    return n_bins > 0 and 8 * n_rows > n_bins * n_classes + 32
