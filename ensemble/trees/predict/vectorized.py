"""Small trees on many rows: put every test to every row, on 16-bit codes, in vector registers.

A value's *code* is how many of the forest's thresholds on its column lie below it, so comparing codes is exact.
"""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.data.table import Cells, cell_at
from ensemble.jit.decorators import device_function
from ensemble.trees.predict.traverse import Routes, branch_of, in_mask
from ensemble.trees.structure import LABEL_MASK, NUMERIC_TEST

SMALL = 255
"""Up to this many nodes, that is quicker than following each row's path."""
_MISSING = 0xFFFF
_FEW = 16
"""Choosing among this many stretches of thresholds by comparing with each is quicker than searching."""


class Codebook(NamedTuple):
    columns: Ints
    """The columns that small trees test."""
    starts: Ints
    """Where each one's thresholds start, and where the last end. A nominal column has none: its cells are codes."""
    thresholds: Floats
    """Ascending for each column, and filled up with infinity to one less than a power of 2."""
    tests: Ints
    """[split]: the position of its column in `columns`, and the highest code that goes left."""


NO_CODEBOOK = Codebook(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty((0, 2), np.int64))


def codebook_for(splits: Array, labels: Ints, vectorized: Ints) -> Codebook:
    """`vectorized` lists the splits of small trees."""
    columns, place = np.unique(splits["column"][vectorized].astype(np.int64), return_inverse=True)
    distinct, rank = np.unique(splits["threshold"][vectorized], return_inverse=True)
    is_numeric = splits["kind"][vectorized] == NUMERIC_TEST
    pairs, position = np.unique((place * len(distinct) + rank)[is_numeric], return_inverse=True)
    starts = np.searchsorted(pairs, np.arange(len(columns) + 1) * len(distinct))
    if not len(vectorized) or max(np.diff(starts).max(), labels.max(initial=0)) >= _MISSING - 1:
        return NO_CODEBOOK
    padded_starts = np.cumsum([0, *((1 << size.bit_length()) - 1 for size in np.diff(starts).tolist())])
    thresholds = np.full(padded_starts[-1], np.inf)
    thresholds[np.arange(len(pairs)) + (padded_starts - starts)[pairs // len(distinct)]] = distinct[
        pairs % len(distinct)
    ]
    tests = np.zeros((len(splits), 2), np.int64)
    tests[vectorized, 0], tests[vectorized[is_numeric], 1] = place, position - starts[place[is_numeric]]
    return Codebook(columns, padded_starts, thresholds, tests)


@device_function
def encode(book: Codebook, cells: Cells, rows: Ints, values: Floats, below: Ints, codes: Ints) -> None:
    """Fill `codes[position of the column, row]`, by searches that all rows make in step, without a branch."""
    for place in range(len(book.columns)):
        own, thresholds = codes[place], book.thresholds[book.starts[place] : book.starts[place + 1]]
        for at in range(len(rows)):
            values[at], below[at] = cell_at(cells, rows[at], book.columns[place]), 0
        width = max(1, (len(thresholds) + 1) // _FEW)
        for pivot in thresholds[width - 1 :: width]:
            for at in range(len(rows)):
                below[at] += width if values[at] > pivot else 0
        while width > 1:
            width //= 2
            for at in range(len(rows)):
                below[at] += width if values[at] > thresholds[np.uint64(below[at] + width - 1)] else 0
        for at in range(len(rows)):
            value = values[at]
            own[at] = (
                _MISSING if value != value else below[at] if len(thresholds) else np.uint16(min(value, _MISSING - 1.0))
            )


@device_function
def traverse_all(routes: Routes, tests: Ints, codes: Ints, at: Ints) -> None:
    """Leave in `at` the leaf of each row: a byte of `~node`. A split follows its parent, so one pass is enough."""
    root = np.uint8(~routes.nodes[0])
    for row in range(len(at)):
        at[row] = root
    for number in range(len(routes.splits)):
        split, own, here = routes.splits[number], codes[tests[number, 0]], np.uint8(255 - number)
        children, highest_left = routes.nodes[split.first_child :], np.uint16(tests[number, 1])
        left, right, missing = np.uint8(~children[0]), np.uint8(~children[1]), np.uint8(~children[split.missing])
        if split.kind == NUMERIC_TEST and split.missing < 2:
            shift = np.uint16(split.missing == 0)  # Adding 1 takes a missing value's code from the top to the bottom.
            for row in range(len(at)):
                child = right if np.uint16(own[row] + shift) > np.uint16(highest_left + shift) else left
                at[row] = child if at[row] == here else at[row]
        elif split.kind == NUMERIC_TEST:
            for row in range(len(at)):
                child = missing if own[row] == _MISSING else right if own[row] > highest_left else left
                at[row] = child if at[row] == here else at[row]
        elif split.kind == LABEL_MASK:
            mask = int(split.threshold)
            for row in range(len(at)):
                child = missing if own[row] == _MISSING else left if in_mask(mask, int(own[row])) else right
                at[row] = child if at[row] == here else at[row]
        else:
            for row in range(len(at)):
                if at[row] == here and own[row] == _MISSING:
                    at[row] = missing
                elif at[row] == here:
                    at[row] = np.uint8(~children[branch_of(split, routes.labels, np.float64(own[row]))])
