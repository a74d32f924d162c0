"""Reading a fitted tree: its rules as text, the importance of its columns, and each row's reasons."""

from collections.abc import Iterator

import numpy as np

from ensemble.core.arrays import Array, Floats
from ensemble.core.text import printable
from ensemble.data.schema import Column, Schema
from ensemble.trees.criteria.impurity import IMPURITIES, find_impurities
from ensemble.trees.structure import Tree

_LABELS_SHOWN = 12


def rules_of(tree: Tree, schema: Schema, classes: Array) -> Iterator[str]:
    """Yield a line for each branch, indented by depth."""

    def verdict(node: int) -> str:
        k, weight = tree.nodes["prediction"][node], tree.nodes["weight"][node]
        support = f"{tree.distribution[node, k]:.1%} of {weight:.6g}" if weight else "no training rows"
        return f"{printable(classes[k])} ({support})"

    if len(tree.nodes) == 1:
        yield f"always {verdict(0)}"
    pending = [(0, child, 0) for child in reversed(tree.children(0))]
    while pending:
        parent, node, depth = pending.pop()
        line = "|   " * depth + printable(_condition(tree, parent, node, schema.columns[tree.nodes["column"][parent]]))
        yield line if tree.children(node) else f"{line}: {verdict(node)}"
        pending += [(node, child, depth + 1) for child in reversed(tree.children(node))]


def _condition(tree: Tree, parent: int, child: int, column: Column) -> str:
    record, side = tree.nodes[parent], child - int(tree.nodes["left"][parent])
    if side == 2:
        return f"{column.name} is missing"
    or_missing = " or missing" if child == record["missing"] and record["saw_missing"] else ""
    if column.labels is not None:
        labels = [column.labels[code] for code in tree.left_labels(parent)]
        if len(labels) == 1:
            return f"{column.name} {'!=' if side else '='} {labels[0]}{or_missing}"
        more = f", and {len(labels) - _LABELS_SHOWN:,} more" if len(labels) > _LABELS_SHOWN else ""
        return f"{column.name} {'not in' if side else 'in'} {{{', '.join(labels[:_LABELS_SHOWN])}{more}}}{or_missing}"
    if record["threshold"] == np.inf:
        return f"{column.name} is {('missing' if or_missing else 'above every value') if side else 'not missing'}"
    return f"{column.name} {'>' if side else '<='} {column.spell(record['threshold'])}{or_missing}"


def importances_of(tree: Tree, impurity: str, n_columns: int) -> Floats:
    """The weighted impurity that the splits on each column remove."""
    impurities = np.empty(len(tree.nodes))
    find_impurities(IMPURITIES.index(impurity), tree.distribution, impurities)
    cost = tree.nodes["weight"] * impurities
    gain = np.maximum(cost - np.bincount(tree.parents()[1:], cost[1:], len(cost)), 0)
    splits = ~tree.is_leaf
    return np.bincount(tree.nodes["column"][splits], gain[splits], n_columns).astype(np.float64)
