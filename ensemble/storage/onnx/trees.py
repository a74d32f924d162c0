"""Trees as the attributes of ONNX's `TreeEnsemble` operator (ai.onnx.ml, opset 5)."""

from collections import defaultdict
from typing import Any

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.trees.structure import LABEL_LIST, LABEL_MASK, MULTIWAY, Tree

_AT_MOST, _EQUAL, _MEMBER = 0, 4, 6
Branch = tuple[int, bool]
"""A position, and whether it is among the leaves or among the nodes."""


class TreeAttributes:
    """An ONNX leaf adds to one class only, so a tree with soft votes is laid out once for each class."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = defaultdict(list)
        self._label_sets: dict[int, list[int]] = {}

    def add(self, tree: Tree, votes: Floats) -> None:
        """`votes` is [leaf, class]."""
        if np.count_nonzero(votes, axis=1).max() <= 1:
            self._add_copy(tree, np.abs(votes).argmax(axis=1).tolist(), votes.sum(axis=1).tolist())
            return
        for k in np.flatnonzero(votes.any(axis=0)).tolist():
            self._add_copy(tree, [k] * len(votes), votes[:, k].tolist())

    def finished(self) -> dict[str, Any]:
        """Lists for the integer attributes, and arrays for those that are tensors."""
        members = [value for node in sorted(self._label_sets) for value in (*self._label_sets[node], np.nan)]
        tensors = {"nodes_modes": np.uint8, "nodes_splits": np.float64, "leaf_weights": np.float64}
        attributes = {
            name: np.array(items, tensors[name]) if name in tensors else items for name, items in self.lists.items()
        }
        return attributes | ({"membership_values": np.array(members)} if members else {})

    def _add_copy(self, tree: Tree, classes: list[int], amounts: list[float]) -> None:
        """From the leaves up, with each subtree that adds nothing cut down to one leaf."""

        def branch_to(node: int) -> Branch | None:
            if node >= 0:
                return tests[node]
            return self._leaf(classes[~node], amounts[~node]) if amounts[~node] else None

        tests: dict[int, Branch | None] = {}
        nodes, end = tree.nodes.tolist(), len(tree.nodes)
        for split, first in reversed(list(enumerate(tree.splits["first_child"].tolist()))):
            branches, end = [branch_to(child) for child in nodes[first:end]], first
            tests[split] = (
                self._split(tree, split, [one or self._leaf(0, 0.0) for one in branches]) if any(branches) else None
            )
        root = branch_to(tree.root) or self._leaf(0, 0.0)
        if root[1]:
            root = self._test(0, np.inf, None, root, self._copy_of_leaf(root), True)
        self.lists["tree_roots"].append(root[0])

    def _split(self, tree: Tree, split: int, branches: list[Branch]) -> Branch:
        threshold, column, first, missing, kind, _ = tree.splits.item(split)
        if kind == MULTIWAY:
            return self._bisection(column, branches, 0, len(branches), missing)
        (passed, failed, *third), right = branches, tree.nodes[first + 1]
        labels = tree.left_labels(split) if kind in (LABEL_MASK, LABEL_LIST) else None
        if labels and right >= 0 and tree.splits["column"][right] == column:
            # onnxruntime would merge two tests of labels in a row, even if they lead to different classes.
            failed = self._test(column, np.inf, None, failed, self._leaf(0, 0.0), True)
        test = self._test(column, threshold, labels, passed, failed, missing == 0)
        # Only a missing value is not up to infinity.
        return self._test(column, np.inf, None, test, third[0], False) if third else test

    def _bisection(self, column: int, branches: list[Branch], low: int, high: int, missing: int) -> Branch:
        """Thresholds on a label's position, which choose among the branches from `low` to `high`."""
        if high == low + 1:
            return branches[low]
        middle = (low + high) // 2
        passed, failed = (self._bisection(column, branches, *half, missing) for half in ((low, middle), (middle, high)))
        return self._test(column, middle - 0.5, None, passed, failed, missing < middle)

    def _copy_of_leaf(self, leaf: Branch) -> Branch:
        return self._leaf(self.lists["leaf_targetids"][leaf[0]], self.lists["leaf_weights"][leaf[0]])

    def _leaf(self, k: int, amount: float) -> Branch:
        self.lists["leaf_targetids"].append(k)
        self.lists["leaf_weights"].append(amount)
        return len(self.lists["leaf_weights"]) - 1, True

    def _test(
        self,
        column: int,
        threshold: float,
        labels: list[int] | None,
        passed: Branch,
        failed: Branch,
        missing_passes: bool,
    ) -> Branch:
        position = len(self.lists["nodes_modes"])
        # Before 1.24, onnxruntime takes such a root for a leaf, though one branch is a node.
        if passed[0] == failed[0]:
            twin = self._copy_of_leaf(passed if passed[1] else failed)
            passed, failed = (twin, failed) if passed[1] else (passed, twin)
        mode, split = (
            (_AT_MOST, threshold) if labels is None else (_EQUAL, labels[0]) if len(labels) == 1 else (_MEMBER, 0)
        )
        if mode == _MEMBER:
            self._label_sets[position] = labels or []
        fields = {
            "featureids": column,
            "modes": mode,
            "splits": split,
            "truenodeids": passed[0],
            "trueleafs": int(passed[1]),
            "falsenodeids": failed[0],
            "falseleafs": int(failed[1]),
            "missing_value_tracks_true": int(missing_passes),
        }
        for name, value in fields.items():
            self.lists[f"nodes_{name}"].append(value)
        return position, False
