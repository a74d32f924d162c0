"""A table's columns, sorted and binned once. `table.shared(build_index)` serves every fold, bag and round."""

import math
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.core.compiled import kernel
from ensemble.core.threads import spread, threads_for
from ensemble.data.schema import Schema

MISSING = 0xFFFFFFFF
"""The rank of a missing cell. Its bin is 0."""
NUMERIC = -1
MAX_BINS = 256
LANES = 8
"""The most columns in a block of bins. That many histograms fit in the processor's first cache together."""


class Index(NamedTuple):
    rank: Ints
    """[column, row]: how many values of the column are smaller, or the label's position, or MISSING."""
    order: Ints
    """[column, position]: the rows from the smallest value up. Not filled for a nominal column."""
    bins: Ints
    """[block, row, lane]: the bin of the column `block * lanes + lane`."""
    bin_start: Ints
    """[column, bin]: the lowest rank in the bin, followed by one past the highest of all."""
    mixed: Flags
    """[column, bin]: whether the bin holds more than one value, so that a threshold can lie inside it."""
    n_bins: Ints
    """[column]: with bin 0 counted. 0 for a nominal column that has more labels than there are bins."""
    n_labels: Ints
    """[column]: NUMERIC, or how many labels are declared."""


def build_index(values: Floats, schema: Schema) -> Index:
    n_rows, n_columns = values.shape
    blocks = 1 if n_columns <= LANES else 2 * math.ceil(n_columns / (2 * LANES))  # Even, to share out fairly.
    lanes = max(1, math.ceil(n_columns / blocks))
    index = Index(
        rank=np.empty((n_columns, n_rows), dtype=np.uint32),
        order=np.empty((n_columns, n_rows), dtype=np.uint32),
        bins=np.zeros((math.ceil(n_columns / lanes), n_rows, lanes), dtype=np.uint8),
        bin_start=np.zeros((n_columns, MAX_BINS + 1), dtype=np.uint32),
        mixed=np.zeros((n_columns, MAX_BINS), dtype=np.bool_),
        n_bins=np.zeros(n_columns, dtype=np.int32),
        n_labels=np.array([NUMERIC if c.labels is None else len(c.labels) for c in schema.columns], dtype=np.int32),
    )
    ideal_ends = _ideal_bin_ends(n_rows)

    def index_column(column: int) -> None:
        cells, bins = values[:, column] + 0.0, np.empty(n_rows, dtype=np.uint8)  # Adding 0 turns -0 into 0.
        if index.n_labels[column] == NUMERIC:
            ascending = _sort(cells, index.order[column])
            _rank_numbers(index, column, ascending, ideal_ends, bins)
        else:
            _rank_labels(index, column, cells, bins)
        index.bins[column // lanes, :, column % lanes] = bins

    spread(index_column, n_columns, threads_for(values.size) if n_rows > 5000 else 1)
    return index


def _ideal_bin_ends(n_rows: int) -> Floats:
    """Where each bin should end, as a share of the rows.

    About √n bins balance the cost of bounding them against that of opening them. They narrow towards both ends
    of the column, where a few rows sway a split's cost the most.
    """
    count = min(MAX_BINS - 1, 16 + math.isqrt(n_rows))
    return (1 - np.cos(np.arange(1, count + 1) * np.pi / count)) / 2


def _sort(cells: Floats, order: Ints) -> Floats:
    """Fill `order` and return the values in that order, without the missing ones, which come last.

    NumPy sorts integers several times faster than it argsorts, so each row's number rides in the low bits of its key.
    """
    keys = np.empty(len(cells), dtype=np.int64)
    row_mask = (1 << len(cells).bit_length()) - 1
    present = _pack_keys(cells, cells.view(np.int64), row_mask, keys)
    keys.sort()
    ascending = keys.view(np.float64)[:present]
    if not _unpack_keys(keys, row_mask, cells, order, ascending):
        settled = np.argsort(ascending, kind="stable")  # Some values differ only in the bits that were given up.
        order[:present], ascending = order[settled], ascending[settled]
    return ascending


@kernel
def _pack_keys(cells: Floats, bits: Ints, row_mask: int, keys: Ints) -> int:
    largest = 0x7FFFFFFFFFFFFFFF
    present = 0
    for row in range(len(cells)):
        known = cells[row] == cells[row]
        sortable = bits[row] ^ ((bits[row] >> 63) & largest)
        keys[row] = ((sortable if known else largest) & ~row_mask) | row
        present += known
    return present


@kernel
def _unpack_keys(keys: Ints, row_mask: int, cells: Floats, order: Ints, ascending: Floats) -> bool:
    for position in range(len(keys)):
        order[position] = keys[position] & row_mask
    for position in range(len(ascending)):
        ascending[position] = cells[order[position]]
    descents = 0
    for position in range(1, len(ascending)):
        descents += ascending[position] < ascending[position - 1]
    return descents == 0


@kernel
def _rank_numbers(index: Index, column: int, ascending: Floats, ideal_ends: Floats, bins: Ints) -> None:
    order, rank, present = index.order[column], index.rank[column], len(ascending)
    distinct = 0
    for position in range(present):
        distinct += position == 0 or ascending[position] != ascending[position - 1]
    bin_each_value = distinct <= len(ideal_ends)
    current, start, bin_end = 0, 0, 0.0
    while start < present:
        end = start + 1
        while end < present and ascending[end] == ascending[start]:
            end += 1
        if current == 0 or (current < len(ideal_ends) and (bin_each_value or end > bin_end)):
            # A frequent value overruns several ideal bins. Those that follow then narrow, to keep the count.
            bin_end = max(ideal_ends[current] * present, start + ideal_ends[0] * present)
            if bin_end < end or ideal_ends[current] * present < start:
                bin_end = start + (present - start) / (len(ideal_ends) - current)
            current += 1
            index.bin_start[column, current] = start
        else:
            index.mixed[column, current] = True
        for position in range(start, end):
            rank[order[position]], bins[order[position]] = start, current
        start = end
    index.bin_start[column, current + 1] = present
    index.n_bins[column] = current + 1
    for position in range(present, len(order)):
        rank[order[position]], bins[order[position]] = MISSING, 0


@kernel
def _rank_labels(index: Index, column: int, codes: Floats, bins: Ints) -> None:
    binned = index.n_labels[column] < MAX_BINS
    index.n_bins[column] = index.n_labels[column] + 1 if binned else 0
    for row in range(len(codes)):
        known = codes[row] == codes[row]
        index.rank[column, row] = int(codes[row]) if known else MISSING
        bins[row] = int(codes[row]) + 1 if known and binned else 0
