"""Crediting each step of a row's path with the change that it makes in the expected vote (Saabas, 2014)."""

import itertools
from collections.abc import Sequence

import numpy as np

from ensemble.base.classifier import Contributions
from ensemble.core.arrays import Floats, Ints
from ensemble.data.table import Cells, Table
from ensemble.jit.decorators import device_function, inlined, kernel
from ensemble.jit.threads import spread_rows
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.predict.packed import LEAVES, SPLITS, Packed, pack, routes_of, votes_by_tree
from ensemble.trees.predict.traverse import BLOCK, Routes, child_of, traversal_buffer
from ensemble.trees.structure import Tree

_CELLS_IN_CACHE = 1 << 13
_MOST_CELLS = 1 << 22
"""Of expected votes, which are dense, at one time."""


def contributions_of(trees: Sequence[Tree], votes: LeafValues, X: Table) -> Contributions:
    """`votes` has all their leaves."""
    found = Contributions(np.zeros(votes.width), np.zeros((*X.shape, votes.width)))
    expected = (tree.node_means(own)[1] for tree, own in zip(trees, votes_by_tree(trees, votes), strict=True))
    step = max(1, _MOST_CELLS // (votes.width * max(len(tree.nodes) for tree in trees)))
    for start in range(0, len(trees), step):
        _add_contributions(trees[start : start + step], list(itertools.islice(expected, step)), X, found)
    return found


def _add_contributions(trees: Sequence[Tree], expected: list[Floats], X: Table, found: Contributions) -> None:
    found.base[:] += np.sum([own[tree.root] for tree, own in zip(trees, expected, strict=True)], axis=0)
    given = pack(trees), np.concatenate(expected), X.cells

    def credit(run: slice) -> None:
        _credit_paths(*given, X.rows[run], traversal_buffer(), found.by_column[run])

    spread_rows(credit, len(X), 10 * sum(tree.depth for tree in trees))


@kernel
def _credit_paths(packed: Packed, expected: Floats, cells: Cells, rows: Ints, buffer: Ints, by_column: Floats) -> None:
    """A block of rows goes through all the trees, so that its contributions stay in the cache."""
    size = max(16, min(BLOCK, _CELLS_IN_CACHE // max(1, by_column.shape[1] * by_column.shape[2])))
    for start in range(0, len(rows), size):
        for tree in range(len(packed.starts) - 1):
            first, end = packed.starts[tree], packed.starts[tree + 1]
            own = expected[first[SPLITS] + first[LEAVES] : end[SPLITS] + end[LEAVES]]
            _descend(routes_of(packed, tree), own, cells, rows[start : start + size], buffer, by_column[start:])


@device_function
def _descend(routes: Routes, expected: Floats, cells: Cells, rows: Ints, buffer: Ints, by_column: Floats) -> None:
    nodes, splits, labels, has_nominal = routes
    if has_nominal:
        _credit_steps(routes, expected, cells, rows, buffer, by_column)
    else:  # As in `traverse`.
        _credit_steps(Routes(nodes, splits, labels, False), expected, cells, rows, buffer, by_column)


@inlined
def _credit_steps(routes: Routes, expected: Floats, cells: Cells, rows: Ints, buffer: Ints, by_column: Floats) -> None:
    at, moving, width = buffer[0], buffer[1], by_column.shape[2]
    for position in range(len(rows)):
        at[position], moving[position] = routes.nodes[0], position
    n_moving = len(rows) if len(routes.splits) else 0
    while n_moving:
        listed, n_moving = moving[:n_moving], 0
        for position in range(len(listed)):
            row = np.uint32(listed[position])
            split, child = np.uint32(at[row]), child_of(routes, at[row], cells, rows[row])
            own, before, after = by_column[row, routes.splits[split].column], expected[split], expected[child]
            if width == 2:  # Setting a loop up would take longer than this.
                own[0], own[1] = own[0] + (after[0] - before[0]), own[1] + (after[1] - before[1])
            else:
                for k in range(width):
                    own[k] += after[k] - before[k]
            at[row], moving[np.uint32(n_moving)] = child, row
            n_moving += child >= 0
