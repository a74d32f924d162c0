"""Many trees in flat arrays, for adding up their votes."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints, aligned_empty
from ensemble.data.table import Cells, Table
from ensemble.jit.decorators import device_function, inlined, kernel
from ensemble.jit.threads import spread_rows
from ensemble.trees.predict.traverse import BLOCK, traversal_buffer, traverse
from ensemble.trees.predict.vectorized import NO_CODEBOOK, SMALL, Codebook, codebook_for, encode, traverse_all
from ensemble.trees.structure import NODE, Tree

_RUN = 1024
"""Rows that go through all the trees together. Fewer than this do not repay encoding."""


class Flat(NamedTuple):
    nodes: Array
    labels: Ints
    extents: Ints
    """[tree]: where its nodes and its labels start, and its depth. A last entry closes the last tree."""
    votes: Floats
    """[node, class] laid flat, or [node] if each leaf votes for its prediction alone."""
    width: int


def flatten(trees: Sequence[Tree], votes: Sequence[Floats]) -> Flat:
    extents = np.zeros((len(trees) + 1, 3), dtype=np.int64)
    extents[1:, :2] = np.cumsum([(len(tree.nodes), len(tree.labels)) for tree in trees], axis=0)
    extents[:-1, 2] = [tree.depth for tree in trees]
    nodes = np.frombuffer(bytearray().join(np.frombuffer(tree.nodes, np.uint8).data for tree in trees), NODE)
    labels = np.concatenate([tree.labels for tree in trees])
    return Flat(nodes, labels, extents, np.concatenate(votes).ravel(), votes[0].shape[1])


@inlined
def tree_at(flat: Flat, tree: int) -> tuple[Array, Ints, Floats, int]:
    """Its nodes, labels, votes and depth."""
    (node_start, label_start, depth), (node_end, label_end, _) = flat.extents[tree], flat.extents[tree + 1]
    votes = flat.votes[node_start * flat.width : node_end * flat.width]
    return flat.nodes[node_start:node_end], flat.labels[label_start:label_end], votes, depth


class _Buffers(NamedTuple):
    """What a sweep works in."""

    values: Floats
    below: Ints
    codes: Ints
    leaves: Ints


def _vector_buffers(n_columns: int, n_rows: int) -> _Buffers:
    return _Buffers(
        aligned_empty((n_rows,)),
        aligned_empty((n_rows,), np.int64),
        aligned_empty((n_columns, n_rows), np.uint16),
        aligned_empty((n_rows,), np.uint8),
    )


_NO_BUFFERS = _vector_buffers(0, 0)


class Forest:
    def __init__(self, trees: Sequence[Tree], votes: Sequence[Floats]) -> None:
        self._flat = flatten(trees, votes)

    def add_scores(self, X: Table, scores: Floats, start: int, end: int) -> None:
        """Add the votes of trees `start` to `end` to `scores[row, class]`."""
        book = self._codebook if len(X) >= _RUN and end - start > 4 else NO_CODEBOOK

        def add(run: slice) -> None:
            buffer = _vector_buffers(len(book.columns), _RUN) if len(book.columns) else _NO_BUFFERS
            _add_scores(
                self._flat, start, end, book, X.cells, X.rows[run], traversal_buffer(), buffer, scores[run].reshape(-1)
            )

        spread_rows(add, len(X), 2 * (end - start))

    @functools.cached_property
    def _codebook(self) -> Codebook:
        nodes, labels, extents, *_ = self._flat
        sizes = np.diff(extents[:, 0])
        is_test = nodes["left"] != np.arange(len(nodes)) - np.repeat(extents[:-1, 0], sizes)
        return codebook_for(nodes, labels, np.flatnonzero(is_test & np.repeat(sizes <= SMALL, sizes)))


@kernel
def _add_scores(
    flat: Flat,
    first: int,
    end: int,
    book: Codebook,
    cells: Cells,
    rows: Ints,
    paths: Ints,
    buffer: _Buffers,
    scores: Floats,
) -> None:
    n_classes = len(scores) // max(1, len(rows))
    for start in range(0, len(rows), _RUN):
        run, totals = rows[start : start + _RUN], scores[start * n_classes :]
        encode(book, cells, run, buffer.values, buffer.below, buffer.codes)
        for tree in range(first, end):
            nodes, labels, votes, depth = tree_at(flat, tree)
            if len(book.columns) and len(nodes) <= SMALL:
                traverse_all(
                    nodes, labels, book.tests[flat.extents[tree, 0] :], buffer.codes, buffer.leaves[: len(run)]
                )
                _add_votes(nodes, votes, buffer.leaves[: len(run)], n_classes, totals)
                continue
            for block in range(0, len(run), BLOCK):
                traverse(nodes, labels, depth, cells, run[block : block + BLOCK], paths)
                _add_votes(
                    nodes, votes, paths[0, : min(BLOCK, len(run) - block)], n_classes, totals[block * n_classes :]
                )


@device_function
def _add_votes(nodes: Array, votes: Floats, leaves: Ints, n_classes: int, totals: Floats) -> None:
    if len(votes) < len(nodes) * n_classes:
        for row in range(len(leaves)):
            totals[np.uint64(row * n_classes + nodes[leaves[row]].prediction)] += votes[leaves[row]]
    elif n_classes == 2 and len(nodes) in (3, 4):  # Choosing runs in vector registers, and looking up does not.
        left, right, third = (votes[2], votes[3]), (votes[4], votes[5]), (votes[-2], votes[-1])
        for row in range(len(leaves)):
            first, second = left if leaves[row] == 1 else right if leaves[row] == 2 else third
            totals[2 * row], totals[2 * row + 1] = totals[2 * row] + first, totals[2 * row + 1] + second
    elif n_classes == 2:
        for row in range(len(leaves)):
            first, second = votes[2 * leaves[row]], votes[2 * leaves[row] + 1]
            totals[2 * row], totals[2 * row + 1] = totals[2 * row] + first, totals[2 * row + 1] + second
    else:
        for row in range(len(leaves)):
            own, vote = totals[row * n_classes :], votes[leaves[row] * n_classes :]
            for k in range(n_classes):
                own[k] += vote[k]
