"""Crediting each step of a row's path with the change that it makes in the expected vote (Saabas, 2014)."""

from collections.abc import Iterable, Sequence

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.compiled import kernel, step
from ensemble.core.threads import spread_rows
from ensemble.data.table import Cells, Table
from ensemble.learners.classifier import Contributions
from ensemble.learners.trees.forest import Flat, flatten, tree_at
from ensemble.learners.trees.predictor import BLOCK, step_down
from ensemble.learners.trees.tree import Tree


def contributions_of(trees: Sequence[Tree], votes: Iterable[Floats], X: Table) -> Contributions:
    """`votes` has each tree's, as [node, class]."""
    expected = [_expected_votes(tree, own) for tree, own in zip(trees, votes, strict=True)]
    flat = flatten(trees, expected)
    by_column = np.zeros((*X.shape, flat.width))

    def credit(run: slice) -> None:
        _credit_paths(flat, X.cells, X.rows[run], np.empty(BLOCK, np.uint32), by_column[run])

    spread_rows(credit, len(X), 10 * sum(tree.depth for tree in trees))
    return Contributions(np.sum([own[0] for own in expected], axis=0), by_column)


def _expected_votes(tree: Tree, votes: Floats) -> Floats:
    expected = np.where(tree.is_leaf[:, None], votes, 0.0)
    _average_upwards(tree.nodes, tree.parents(), expected)
    return expected


@kernel
def _average_upwards(nodes: Array, parents: Ints, expected: Floats) -> None:
    for node in range(len(nodes) - 1, 0, -1):
        share = nodes[node].weight / max(nodes[parents[node]].weight, 5e-324)
        for k in range(expected.shape[1]):
            expected[parents[node], k] += share * expected[node, k]


@kernel
def _credit_paths(flat: Flat, cells: Cells, rows: Ints, at: Ints, by_column: Floats) -> None:
    """A block of rows goes through all the trees, so that its contributions stay in the cache."""
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        for tree in range(len(flat.extents) - 1):
            nodes, labels, expected, depth = tree_at(flat, tree)
            for row in range(len(block)):
                at[row] = 0
            for _ in range(depth):
                _credit_step(nodes, labels, expected, cells, block, at, by_column[start:])


@step
def _credit_step(
    nodes: Array, labels: Ints, expected: Floats, cells: Cells, rows: Ints, at: Ints, by_column: Floats
) -> None:
    n_classes = by_column.shape[2]
    for row in range(len(rows)):
        node = at[row]
        at[row] = child = step_down(nodes[node], labels, cells, rows[row])
        before, after, own = (
            expected[node * n_classes :],
            expected[child * n_classes :],
            by_column[row, nodes[node].column],
        )
        if n_classes == 2:  # Setting a loop up would take longer than this.
            own[0], own[1] = own[0] + (after[0] - before[0]), own[1] + (after[1] - before[1])
        elif child != node:
            for k in range(n_classes):
                own[k] += after[k] - before[k]
