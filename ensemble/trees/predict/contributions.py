"""Crediting each step of a row's path with the change that it makes in the expected vote (Saabas, 2014)."""

from collections.abc import Iterable, Sequence

import numpy as np

from ensemble.base.classifier import Contributions
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.data.table import Cells, Table
from ensemble.jit.decorators import device_function, kernel
from ensemble.jit.threads import spread_rows
from ensemble.trees.predict.forest import Flat, flatten, tree_at
from ensemble.trees.predict.traverse import BLOCK, traversal_buffer, traverse
from ensemble.trees.structure import Tree


def contributions_of(trees: Sequence[Tree], votes: Iterable[Floats], X: Table) -> Contributions:
    """`votes` has each tree's, as [node, class]."""
    parents = [tree.parents() for tree in trees]
    expected = [_expected_votes(*given) for given in zip(trees, parents, votes, strict=True)]
    flat, flat_parents = flatten(trees, expected), np.concatenate(parents).astype(np.uint32)
    by_column = np.zeros((*X.shape, flat.width))

    def credit(run: slice) -> None:
        _credit_paths(flat, flat_parents, X.cells, X.rows[run], traversal_buffer(), by_column[run])

    spread_rows(credit, len(X), 10 * sum(tree.depth for tree in trees))
    return Contributions(np.sum([own[0] for own in expected], axis=0), by_column)


def _expected_votes(tree: Tree, parents: Ints, votes: Floats) -> Floats:
    expected = np.where(tree.is_leaf[:, None], votes, 0.0)
    _average_upwards(tree.nodes, parents, expected)
    return expected


@kernel
def _average_upwards(nodes: Array, parents: Ints, expected: Floats) -> None:
    for node in range(len(nodes) - 1, 0, -1):
        share = nodes[node].weight / max(nodes[parents[node]].weight, 5e-324)
        for k in range(expected.shape[1]):
            expected[parents[node], k] += share * expected[node, k]


@kernel
def _credit_paths(flat: Flat, parents: Ints, cells: Cells, rows: Ints, buffer: Ints, by_column: Floats) -> None:
    """A block of rows goes through all the trees, so that its contributions stay in the cache."""
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        for tree in range(len(flat.extents) - 1):
            nodes, labels, expected, depth = tree_at(flat, tree)
            traverse(nodes, labels, depth, cells, block, buffer)
            _climb(nodes, parents[flat.extents[tree, 0] :], expected, buffer[0, : len(block)], by_column[start:])


@device_function
def _climb(nodes: Array, parents: Ints, expected: Floats, leaves: Ints, by_column: Floats) -> None:
    n_classes = by_column.shape[2]
    for row in range(len(leaves)):
        node = leaves[row]
        while node:
            parent = parents[node]
            before, after = expected[parent * n_classes :], expected[node * n_classes :]
            own, node = by_column[row, nodes[parent].column], parent
            if n_classes == 2:  # Setting a loop up would take longer than this.
                own[0], own[1] = own[0] + (after[0] - before[0]), own[1] + (after[1] - before[1])
            else:
                for k in range(n_classes):
                    own[k] += after[k] - before[k]
