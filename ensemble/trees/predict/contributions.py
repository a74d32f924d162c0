"""Crediting each step of a row's path with the change that it makes in the expected vote (Saabas, 2014)."""

import itertools
from collections.abc import Sequence

import numpy as np

from ensemble.base.classifier import Contributions
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.data.table import Cells, Table
from ensemble.jit.decorators import device_function, kernel
from ensemble.jit.threads import spread_rows
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.predict.packed import LEAVES, SPLITS, Packed, pack, routes_of, votes_by_tree
from ensemble.trees.predict.traverse import BLOCK, Routes, list_moving, step_all, step_listed, traversal_buffer
from ensemble.trees.structure import Tree

_CELLS_IN_CACHE = 1 << 14
_MOST_CELLS = 1 << 22
"""Of expected votes, which are dense, at one time."""


def contributions_of(trees: Sequence[Tree], votes: LeafValues, X: Table) -> Contributions:
    """`votes` has all their leaves."""
    found = Contributions(np.zeros(votes.width), np.zeros((*X.shape, votes.width)))
    expected = (tree.node_means(own)[1] for tree, own in zip(trees, votes_by_tree(trees, votes), strict=True))
    step = max(1, _MOST_CELLS // (votes.width * max(len(tree.nodes) for tree in trees)))
    for batch in itertools.batched(zip(trees, expected, strict=True), step, strict=False):
        some_trees, their_expected = zip(*batch, strict=True)
        _add_contributions(some_trees, their_expected, X, found)
    return found


def _add_contributions(trees: Sequence[Tree], expected: Sequence[Floats], X: Table, found: Contributions) -> None:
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
    """As `traverse`, with each step credited."""
    at, moving, before, moved = buffer[0, : len(rows)], buffer[1], buffer[2], buffer[3]
    for position in range(len(at)):
        at[position] = routes.nodes[0]
    n_moving = list_moving(at, moving)
    while n_moving:
        for position in range(len(at)):
            before[position], moved[position] = at[position], moving[position]
        n_moved = n_moving
        if routes.has_nominal or n_moving < len(at):
            n_moving = step_listed(routes, cells, rows, moving[:n_moving], at)
        elif not step_all(routes, cells, rows, at):
            n_moving = list_moving(at, moving)
        _credit(routes.splits, expected, moved[:n_moved], before, at, by_column)


@device_function
def _credit(splits: Array, expected: Floats, moved: Ints, before: Ints, after: Ints, by_column: Floats) -> None:
    width = by_column.shape[2]
    for listed in range(len(moved)):
        row = np.uint32(moved[listed])
        split, column = np.uint32(before[row]), splits[np.uint32(before[row])].column
        child = np.uint32(after[row] + (len(expected) if after[row] < 0 else 0))
        if width == 2:  # Setting a loop up would take longer than this.
            one, other = expected[child, 0] - expected[split, 0], expected[child, 1] - expected[split, 1]
            one, other = by_column[row, column, 0] + one, by_column[row, column, 1] + other
            by_column[row, column, 0], by_column[row, column, 1] = one, other
        else:
            own, old, new = by_column[row, column], expected[split], expected[child]
            for k in range(width):
                own[k] += new[k] - old[k]
