"""A table's columns, sorted and binned once. `table.shared(build_index)` serves every fold, bag and round."""

import math
import threading
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Flags, Floats, Int, Ints
from ensemble.core.radix import DIGIT_BITS, bit_length, key_of, sort_keys
from ensemble.data.schema import Schema
from ensemble.data.table import Cells
from ensemble.jit.decorators import inlined, kernel
from ensemble.jit.threads import spread, spread_rows, threads_for

RANK, ORDER = 0, 1
MISSING = 0xFFFFFFFF
"""The rank of a missing cell. Its bin is 0."""
NUMERIC = -1
MAX_BINS = 256
LANES = 4
"""The columns in a block of bins. Their histograms fit in the processor's first cache together."""
_ROWS_FOR_FINE_BINS = 25_000
_LARGEST = 0x7FFFFFFFFFFFFFFF


class Index(NamedTuple):
    ranking: Ints
    """[column, RANK, row]: how many values of the column are smaller, or the label's position, or MISSING.
    [column, ORDER, position]: the rows from the smallest value up; not filled for a nominal column."""
    bins: Ints
    """[block, row]: a byte for each of the block's columns."""
    bin_start: Ints
    """[column, bin]: the lowest rank in the bin, followed by one past the highest of all."""
    mixed: Flags
    """[column, bin]: whether the bin holds more than one value, so that a threshold can lie inside it."""
    n_bins: Ints
    """[column]: with bin 0 counted. 0 for a nominal column that has more labels than there are bins."""
    n_labels: Ints
    """[column]: NUMERIC, or how many labels are declared."""
    common_bin: Ints
    """[column]: in a block of numeric columns that each have four fifths of their rows in one bin, that bin. Else 0."""
    fine_shift: int
    """A value's *fine* bin is 1 + (rank >> fine_shift)."""
    fine_start: Ints
    fine_mixed: Flags
    """As `bin_start` and `mixed`, for fine bins."""


def build_index(values: Floats, schema: Schema) -> Index:
    n_rows, n_columns = values.shape
    by_column = np.empty((n_columns, n_rows))  # Each column's ranking then takes the place of its values.
    fine_shift = (math.isqrt(n_rows) // 5).bit_length()  # From 2.5√n to 5√n bins.
    n_fine = 2 + (n_rows >> fine_shift) if n_rows > _ROWS_FOR_FINE_BINS else 0
    index = Index(
        ranking=by_column.view(np.uint32).reshape(n_columns, 2, n_rows),
        bins=np.zeros((math.ceil(n_columns / LANES), n_rows), dtype=np.uint32),
        bin_start=np.zeros((n_columns, MAX_BINS + 1), dtype=np.uint32),
        mixed=np.zeros((n_columns, MAX_BINS), dtype=np.bool_),
        n_bins=np.zeros(n_columns, dtype=np.int32),
        n_labels=np.array([NUMERIC if c.labels is None else len(c.labels) for c in schema.columns], dtype=np.int32),
        common_bin=np.zeros(n_columns, dtype=np.int32),
        fine_shift=fine_shift,
        fine_start=np.zeros((n_columns, n_fine + 1), dtype=np.uint32),
        fine_mixed=np.zeros((n_columns, n_fine), dtype=np.bool_),
    )
    cells, ideal_ends, bytes_of_bins = Cells.of(values, schema), _ideal_bin_ends(n_rows), index.bins.view(np.uint8)
    spread_rows(lambda run: _transpose(cells, run.start, run.stop, by_column), n_rows, n_columns)
    buffers = threading.local()

    def index_column(column: int) -> None:
        if not hasattr(buffers, "keys"):
            buffers.keys, buffers.rows = (
                np.empty((2, n_rows), np.int64),
                np.empty(n_rows + (1 << DIGIT_BITS), np.uint32),
            )
        own, order, ascending = by_column[column], buffers.rows[:n_rows], buffers.keys[0].view(np.float64)
        if index.n_labels[column] != NUMERIC:
            ascending[:] = own
            _rank_labels(index, column, ascending, bytes_of_bins)
            return
        present, settled = _sort(own, buffers.keys, buffers.rows[n_rows:], order, ascending)
        if not settled:
            order[:] = np.argsort(own, kind="stable")
            ascending[:] = own[order]
        _rank_numbers(
            index, column, order, ascending[:present], ideal_ends, buffers.keys[1].view(np.uint8), bytes_of_bins
        )

    spread(index_column, n_columns, threads_for(values.size) if n_rows > 5000 else 1)
    index.common_bin[
        np.minimum.reduceat(index.common_bin, range(0, n_columns, LANES)).repeat(LANES)[:n_columns] == 0
    ] = 0
    return index


def _ideal_bin_ends(n_rows: int) -> Floats:
    """Where each bin should end, as a share of the rows.

    About 1.5√n bins balance the cost of bounding them against that of opening them. They narrow towards both ends
    of the column, where a few rows sway a split's cost the most.
    """
    count = min(MAX_BINS - 1, 16 * (1 + math.isqrt(n_rows) // 11))
    return (1 - np.cos(np.arange(1, count + 1) * np.pi / count)) / 2


@kernel
def _transpose(cells: Cells, start: int, end: int, by_column: Floats) -> None:
    for first in range(start, end, 256):
        for column in range(len(by_column)):
            target, source = by_column[column, first : min(first + 256, end)], cells.flat[column * cells.column_step :]
            for at in range(len(target)):
                target[at] = source[np.uint64((first + at) * cells.row_step)] + 0.0  # Adding 0 turns -0 into 0.


@kernel
def _sort(values: Floats, keys: Ints, counts: Ints, order: Ints, ascending: Floats) -> tuple[int, bool]:
    """Sort by the leading bits that differ, then settle the rest by insertion. Missing values come last.

    Return how many values are present, and False if too many were left to settle.
    """
    low, high, differing, present = _LARGEST, -_LARGEST, 0, 0
    for row in range(len(values)):
        known, bits = values[row] == values[row], _sortable(values[row])
        low, high = min(low, bits if known else _LARGEST), max(high, bits if known else -_LARGEST)
        differing |= bits if known else 0
        present += known
    span = max(0, (high >> 1) - (low >> 1))
    shift = max(bit_length(span) + 2 - min(32, bit_length(len(values)) + 14), bit_length(differing & -differing) - 1, 0)
    beyond = (high >> shift) - (low >> shift) + 1 if present else 0
    for row in range(len(values)):
        leading = (_sortable(values[row]) >> shift) - (low >> shift)
        keys[0, row] = key_of(leading if values[row] == values[row] else beyond, row)
    sort_keys(keys, len(values), bit_length(beyond), counts, order)
    for position in range(present):
        ascending[position] = values[order[position]]
    moves_left = 8 * present
    for position in range(1, present):
        value, row, at = ascending[position], order[position], position
        while at and ascending[at - 1] > value and moves_left:
            ascending[at], order[at] = ascending[at - 1], order[at - 1]
            at, moves_left = at - 1, moves_left - 1
            ascending[at], order[at] = value, row
    return present, moves_left > 0


@inlined
def _sortable(value: float) -> Int:
    """An integer in the same order as the value, with as many trailing zeros."""
    bits = np.float64(value).view(np.int64)
    return -(bits & _LARGEST) if bits < 0 else bits


@kernel
def _rank_numbers(
    index: Index, column: int, order: Ints, ascending: Floats, ideal_ends: Floats, bin_of_rank: Ints, bins: Ints
) -> None:
    rank, present, start, distinct = index.ranking[column, RANK], len(ascending), 0, 1
    for position in range(present):
        is_new = position > 0 and ascending[position] != ascending[position - 1]
        start, distinct = position if is_new else start, distinct + is_new
        rank[order[position]] = start
    for position in range(present, len(order)):
        rank[order[position]] = MISSING
    current, start = 0, 0
    while start < present:
        end = start + 1
        if distinct > len(ideal_ends):
            # A frequent value overruns several ideal bins. Those that follow then narrow, to keep the count.
            end = max(end, int(ideal_ends[current] * present))
            if ideal_ends[current] * present < start or current + 1 == len(ideal_ends):
                end = start + max(1, (present - start) // (len(ideal_ends) - current))
            if end < present and rank[order[end]] > start:
                end = rank[order[end]]  # So that a frequent value starts a bin of its own.
        while end < present and ascending[end] == ascending[end - 1]:
            end += 1
        current += 1
        index.bin_start[column, current], index.mixed[column, current] = start, ascending[start] != ascending[end - 1]
        if 5 * (end - start) > 4 * len(order):
            index.common_bin[column] = current
        for position in range(start, end):
            bin_of_rank[np.uint32(position)] = current
        start = end
    bin_of_rank[present] = 0
    index.bin_start[column, current + 1], index.n_bins[column] = present, current + 1
    _cut_finely(ascending, index.fine_shift, index.fine_start[column], index.fine_mixed[column])
    own = bins[column // LANES, column % LANES :]
    for row in range(len(order)):
        own[LANES * row] = bin_of_rank[np.uint32(min(rank[row], present))]
        index.ranking[column, ORDER, row] = order[row]


@inlined
def _cut_finely(ascending: Floats, shift: int, starts: Ints, mixed: Flags) -> None:
    """A frequent value leaves the next bins empty. They count as mixed, so that no threshold is named after them."""
    end = 0
    for b in range(1, len(mixed)):
        start, end = end, min(max(end, b << shift), len(ascending))
        while 0 < end < len(ascending) and ascending[end] == ascending[end - 1]:
            end += 1
        starts[b + 1], mixed[b] = end, start == end or ascending[start] != ascending[end - 1]


@kernel
def _rank_labels(index: Index, column: int, codes: Floats, bins: Ints) -> None:
    binned, own = index.n_labels[column] < MAX_BINS, bins[column // LANES, column % LANES :]
    index.n_bins[column] = index.n_labels[column] + 1 if binned else 0
    for row in range(len(codes)):
        known = codes[row] == codes[row]
        index.ranking[column, RANK, row] = int(codes[row]) if known else MISSING
        own[LANES * row] = int(codes[row]) + 1 if known and binned else 0
