"""Reading a fitted tree: its rules as text, and the importance of its columns."""

from collections.abc import Iterator

import numpy as np

from ensemble.core.arrays import Array, Floats
from ensemble.core.text import printable
from ensemble.core.ties import TIE
from ensemble.data.schema import Column, Schema
from ensemble.trees.criteria.impurity import IMPURITIES, find_impurities
from ensemble.trees.structure import MULTIWAY, NUMERIC_TEST, Tree

_LABELS_SHOWN = 12


def rules_of(tree: Tree, schema: Schema, classes: Array) -> Iterator[str]:
    """Yield a line for each branch, indented by depth."""

    def verdict(leaf: int) -> str:
        k, weight = tree.predictions[leaf], tree.leaf_weights[leaf]
        support = f"{shares[leaf, k]:.1%} of {weight:.6g}" if weight else "no training rows"
        return f"{printable(classes[k])} ({support})"

    def branches_of(node: int, depth: int) -> list[tuple[int, int, int, int]]:
        return [(node, branch, child, depth) for branch, child in enumerate(tree.children(node))][::-1]

    shares, pending = tree.leaf_values.dense(), branches_of(tree.root, 0)
    if not pending:
        yield f"always {verdict(~tree.root)}"
    while pending:
        split, branch, child, depth = pending.pop()
        line = "|   " * depth + printable(_condition(tree, split, branch, schema.columns[tree.splits["column"][split]]))
        yield line if child >= 0 else f"{line}: {verdict(~child)}"
        pending += branches_of(child, depth + 1)


def _condition(tree: Tree, split: int, branch: int, column: Column) -> str:
    threshold, _, _, missing, kind, saw_missing = tree.splits.item(split)
    names = column.labels or ()
    if branch == (len(names) if kind == MULTIWAY else 2):
        return f"{column.name} is missing"
    or_missing = " or missing" if branch == missing and saw_missing else ""
    if kind == MULTIWAY:
        return f"{column.name} = {names[branch]}{or_missing}"
    if kind != NUMERIC_TEST:
        labels = [names[code] for code in tree.left_labels(split)]
        if len(labels) == 1:
            return f"{column.name} {'!=' if branch else '='} {labels[0]}{or_missing}"
        more = f", and {len(labels) - _LABELS_SHOWN:,} more" if len(labels) > _LABELS_SHOWN else ""
        listed = ", ".join(labels[:_LABELS_SHOWN]) + more
        return f"{column.name} {'not in' if branch else 'in'} {{{listed}}}{or_missing}"
    if threshold == np.inf:
        return f"{column.name} is {('missing' if or_missing else 'above every value') if branch else 'not missing'}"
    return f"{column.name} {'>' if branch else '<='} {column.spell(threshold)}{or_missing}"


def importances_of(tree: Tree, impurity: str, n_columns: int) -> Floats:
    """The weighted impurity that the splits on each column remove."""
    weights, shares = tree.node_means(tree.leaf_values.dense())
    impurities, splits = np.empty(len(weights)), slice(len(tree.splits))
    find_impurities(IMPURITIES.index(impurity), shares, impurities)
    cost = weights * impurities
    gain = cost[splits] - np.add.reduceat(cost[tree.nodes], tree.splits["first_child"])
    return np.bincount(tree.splits["column"], gain * (gain > TIE * weights[splits]), n_columns).astype(np.float64)
