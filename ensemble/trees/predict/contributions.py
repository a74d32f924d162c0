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
from ensemble.trees.predict.packed import NODES, Packed, pack, routes_of, votes_by_tree
from ensemble.trees.predict.traverse import BLOCK, Routes, child_position, traversal_buffer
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
    given = pack(trees), np.concatenate(list(map(_changes, trees, expected, strict=True))).reshape(-1), X.cells

    def credit(run: slice) -> None:
        _credit_paths(
            *given, X.rows[run], traversal_buffer(), found.by_column[run].reshape(-1), found.by_column.shape[1:]
        )

    spread_rows(credit, len(X), 10 * sum(tree.depth for tree in trees))


def _changes(tree: Tree, expected: Floats) -> Floats:
    """[position in `tree.nodes`, output]: what the step from its parent adds to the expected vote."""
    n_children = np.diff(tree.splits["first_child"], append=len(tree.nodes))
    changes = expected[tree.nodes]
    changes[1:] -= expected[: len(tree.splits)].repeat(n_children, axis=0)
    return changes


@kernel
def _credit_paths(
    packed: Packed, changes: Floats, cells: Cells, rows: Ints, buffer: Ints, totals: Floats, shape: tuple[int, int]
) -> None:
    """`totals` is laid flat, with that `shape` for each row. A block of it stays in the cache for all the trees."""
    n_cells = shape[0] * shape[1]
    size = max(16, min(BLOCK, _CELLS_IN_CACHE // max(1, n_cells)))
    for start in range(0, len(rows), size):
        for tree in range(len(packed.starts) - 1):
            own = changes[packed.starts[tree, NODES] * shape[1] :]
            _descend(
                routes_of(packed, tree),
                own,
                cells,
                rows[start : start + size],
                buffer,
                totals[start * n_cells :],
                shape,
            )


@device_function
def _descend(
    routes: Routes, changes: Floats, cells: Cells, rows: Ints, buffer: Ints, totals: Floats, shape: tuple[int, int]
) -> None:
    """`moving` lists the rows that are still at a split, and `at` has those splits."""
    moving, at, positions = buffer[0], buffer[1], buffer[2]
    for row in range(len(rows)):
        moving[row], at[row] = row, 0
    n_moving = len(rows) if len(routes.splits) else 0
    while n_moving:
        listed = moving[:n_moving]
        _find_children(routes, cells, rows, listed, at, positions)
        if shape[1] == 2:  # The constant compiles to a far shorter loop.
            n_moving = _step(routes, changes, listed, at, positions, totals, shape[0], 2)
        else:
            n_moving = _step(routes, changes, listed, at, positions, totals, shape[0], shape[1])
        if 0 < n_moving < len(listed):
            _drop_arrived(listed, at)


@device_function
def _find_children(routes: Routes, cells: Cells, rows: Ints, moving: Ints, at: Ints, positions: Ints) -> None:
    if routes.has_nominal:
        for listed in range(len(moving)):
            positions[listed] = child_position(routes, True, at[listed], cells, rows[np.uint32(moving[listed])])
    else:
        for listed in range(len(moving)):
            positions[listed] = child_position(routes, False, at[listed], cells, rows[np.uint32(moving[listed])])


@inlined
def _step(
    routes: Routes, changes: Floats, moving: Ints, at: Ints, positions: Ints, totals: Floats, n_columns: int, width: int
) -> int:
    """Credit each row's step and take it. Return how many are still at a split."""
    n_moving = 0
    for listed in range(len(moving)):
        cell = moving[listed] * n_columns + routes.splits[np.uint32(at[listed])].column
        position = np.uint32(positions[listed])
        at[listed] = child = routes.nodes[position]
        n_moving += child >= 0
        for k in range(width):
            totals[np.uint64(cell * width + k)] += changes[np.uint64(position * width + k)]
    return n_moving


@device_function
def _drop_arrived(moving: Ints, at: Ints) -> None:
    kept = 0
    for listed in range(len(moving)):
        node = at[listed]
        moving[np.uint32(kept)], at[np.uint32(kept)] = moving[listed], node
        kept += node >= 0
