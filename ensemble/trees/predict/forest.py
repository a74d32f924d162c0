"""Adding up the votes of many trees."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints, aligned_empty
from ensemble.data.table import Cells, Table
from ensemble.jit.decorators import device_function, kernel, monomorphic
from ensemble.jit.threads import spread_rows
from ensemble.trees.leaf_values import LeafValues, add_entries
from ensemble.trees.predict.packed import LEAVES, NODES, SPLITS, Packed, pack, routes_of
from ensemble.trees.predict.traverse import BLOCK, traversal_buffer, traverse
from ensemble.trees.predict.vectorized import NO_CODEBOOK, SMALL, Codebook, codebook_for, encode, traverse_all
from ensemble.trees.structure import Tree

_RUN = 1024
"""Rows that go through all the trees together. Fewer than this do not repay encoding."""
_DENSE_FROM = 1 / 4
"""The share of votes that are not 0, from which adding them all is quicker. With two outputs it always is."""


class _VectorBuffers(NamedTuple):
    values: Floats
    below: Ints
    codes: Ints
    leaves: Ints


def _vector_buffers(n_columns: int, n_rows: int) -> _VectorBuffers:
    return _VectorBuffers(
        aligned_empty((n_rows,)),
        aligned_empty((n_rows,), np.int64),
        aligned_empty((n_columns, n_rows), np.uint16),
        aligned_empty((n_rows,), np.uint8),
    )


_NO_BUFFERS = _vector_buffers(0, 0)


class Forest:
    def __init__(self, trees: Sequence[Tree], votes: LeafValues) -> None:
        """`votes` has all their leaves. It loses any array that the kernel can do without."""
        self._packed, self._votes, none = pack(trees), votes, np.empty(0, np.int32)
        if votes.width <= 2 or len(votes.values) > votes.n_leaves * max(1, _DENSE_FROM * votes.width):
            self._votes = votes._replace(start=none, outputs=none, values=votes.dense().reshape(-1))
        elif (np.diff(votes.start) == 1).all():
            self._votes = votes._replace(start=none)

    def add_scores(self, X: Table, scores: Floats, start: int, end: int) -> None:
        """Add the votes of trees `start` to `end` to `scores[row, output]`."""
        book = self._codebook if len(X) >= _RUN and end - start > 4 else NO_CODEBOOK
        given = self._packed, self._votes, start, end, book, X.cells

        def add(run: slice) -> None:
            buffers = _vector_buffers(len(book.columns), _RUN) if len(book.columns) else _NO_BUFFERS
            _add_scores(*given, X.rows[run], traversal_buffer(), buffers, scores[run].reshape(-1))

        spread_rows(add, len(X), 2 * (end - start))

    @functools.cached_property
    def _codebook(self) -> Codebook:
        sizes = np.diff(self._packed.starts, axis=0)
        is_small = np.repeat(sizes[:, NODES] <= SMALL, sizes[:, SPLITS])
        return codebook_for(self._packed.splits, self._packed.labels, np.flatnonzero(is_small))


@monomorphic
@kernel
def _add_scores(
    packed: Packed,
    votes: LeafValues,
    first: int,
    end: int,
    book: Codebook,
    cells: Cells,
    rows: Ints,
    paths: Ints,
    buffers: _VectorBuffers,
    scores: Floats,
) -> None:
    for start in range(0, len(rows), _RUN):
        run, totals = rows[start : start + _RUN], scores[start * votes.width :]
        encode(book, cells, run, buffers.values, buffers.below, buffers.codes)
        for tree in range(first, end):
            routes, own = (
                routes_of(packed, tree),
                (packed.starts[tree, LEAVES], packed.starts[tree + 1, LEAVES]),
            )
            if len(book.columns) and len(routes.nodes) <= SMALL:
                traverse_all(
                    routes, book.tests[packed.starts[tree, SPLITS] :], buffers.codes, buffers.leaves[: len(run)]
                )
                _add_votes(votes, *own, buffers.leaves[: len(run)], totals)
                continue
            for at in range(0, len(run), BLOCK):
                block = run[at : at + BLOCK]
                traverse(routes, cells, block, paths[1], paths[0])
                _add_votes(votes, *own, paths[0, : len(block)], totals[at * votes.width :])


@device_function
def _add_votes(votes: LeafValues, first: int, end: int, leaves: Ints, totals: Floats) -> None:
    """For the tree that has leaves `first` to `end`."""
    width = votes.width
    if len(votes.start):
        add_entries(votes.start[first:], votes.outputs, votes.values, width, leaves, totals)
        return
    if len(votes.outputs):  # Each leaf has one entry.
        outputs, values = votes.outputs[first:], votes.values[first:]
        for row in range(len(leaves)):
            leaf = np.uint32(leaves[row])
            totals[np.uint64(row * width + outputs[leaf])] += values[leaf]
        return
    dense = votes.values[first * width : end * width]
    if width == 2 and end - first in (2, 3):  # Choosing runs in vector registers, and looking up does not.
        left, right, third = (dense[0], dense[1]), (dense[2], dense[3]), (dense[-2], dense[-1])
        for row in range(len(leaves)):
            one, other = left if leaves[row] == 0 else right if leaves[row] == 1 else third
            totals[2 * row], totals[2 * row + 1] = totals[2 * row] + one, totals[2 * row + 1] + other
    elif width == 2:
        for row in range(len(leaves)):
            leaf = np.uint32(leaves[row])
            one, other = dense[2 * leaf], dense[2 * leaf + 1]
            totals[2 * row], totals[2 * row + 1] = totals[2 * row] + one, totals[2 * row + 1] + other
    else:
        for row in range(len(leaves)):
            own, vote = totals[row * width :], dense[leaves[row] * width :]
            for k in range(width):
                own[k] += vote[k]
