"""Small trees on many rows: put every test to every row, on 16-bit codes, in vector registers.

A value's *code* is how many of the forest's thresholds on its column lie below it, so comparing codes is exact.
"""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.data.table import Cells, cell_at
from ensemble.jit.decorators import device_function
from ensemble.trees.predict.traverse import contains, in_mask
from ensemble.trees.structure import MASK_BITS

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
    """[node]: the position of its column in `columns`, and the highest code that goes left."""


NO_CODEBOOK = Codebook(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty((0, 2), np.int64))


def codebook_for(nodes: Array, labels: Ints, vectorized: Ints) -> Codebook:
    """`vectorized` lists the nodes that are tests in small trees."""
    columns, place = np.unique(nodes["column"][vectorized].astype(np.int64), return_inverse=True)
    distinct, rank = np.unique(nodes["threshold"][vectorized], return_inverse=True)
    is_numeric = ~np.isnan(distinct)[rank]
    pairs, position = np.unique((place * len(distinct) + rank)[is_numeric], return_inverse=True)
    starts = np.searchsorted(pairs, np.arange(len(columns) + 1) * len(distinct))
    if not len(vectorized) or max(np.diff(starts).max(), labels.max(initial=0)) >= _MISSING - 1:
        return NO_CODEBOOK
    padded_starts = np.cumsum([0, *((1 << size.bit_length()) - 1 for size in np.diff(starts).tolist())])
    thresholds = np.full(padded_starts[-1], np.inf)
    thresholds[np.arange(len(pairs)) + (padded_starts - starts)[pairs // len(distinct)]] = distinct[
        pairs % len(distinct)
    ]
    tests = np.zeros((len(nodes), 2), np.int64)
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
def traverse_all(nodes: Array, labels: Ints, tests: Ints, codes: Ints, at: Ints) -> None:
    """Leave in `at` the leaf of each row. Children follow their parents, so one pass over the tests is enough."""
    for row in range(len(at)):
        at[row] = 0
    for number in range(len(nodes)):
        node, own, here = nodes[number], codes[tests[number, 0]], np.uint8(number)
        left, missing, highest_left, mask = (
            np.uint8(node.left),
            np.uint8(node.missing),
            np.uint16(tests[number, 1]),
            node.label_mask,
        )
        right = np.uint8(left + 1)
        if left == here:
            continue
        if node.threshold == node.threshold and missing <= right:
            shift = np.uint16(missing == left)  # Adding 1 takes a missing value's code from the top to the bottom.
            for row in range(len(at)):
                child = right if np.uint16(own[row] + shift) > np.uint16(highest_left + shift) else left
                at[row] = child if at[row] == here else at[row]
        elif node.threshold == node.threshold:
            for row in range(len(at)):
                child = missing if own[row] == _MISSING else right if own[row] > highest_left else left
                at[row] = child if at[row] == here else at[row]
        elif labels[node.labels_end - 1] < MASK_BITS:
            for row in range(len(at)):
                child = missing if own[row] == _MISSING else left if in_mask(mask, own[row]) else right
                at[row] = child if at[row] == here else at[row]
        else:
            listed = labels[node.labels_start : node.labels_end]
            for row in range(len(at)):
                if at[row] == here:
                    at[row] = missing if own[row] == _MISSING else left if contains(listed, own[row]) else right
