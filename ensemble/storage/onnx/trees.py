"""Trees as the attributes of ONNX's `TreeEnsemble` operator (ai.onnx.ml, opset 5)."""

from collections import defaultdict
from typing import Any

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.trees.structure import Tree

_AT_MOST, _EQUAL, _MEMBER = 0, 4, 6
Branch = tuple[int, bool]
"""A position, and whether it is among the leaves or among the nodes."""


class TreeAttributes:
    """An ONNX leaf adds to one class only, so a tree with soft votes is laid out once for each class."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = defaultdict(list)
        self._label_sets: dict[int, list[int]] = {}

    def add(self, tree: Tree, votes: Floats) -> None:
        votes = np.where(tree.is_leaf[:, None], votes, 0)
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
        branches: dict[int, Branch | None] = {}
        records = tree.nodes[["threshold", "column", "left", "missing"]].tolist()
        for node in reversed(range(len(records))):
            threshold, column, left, missing = records[node]
            if left == node:
                branches[node] = self._leaf(classes[node], amounts[node]) if amounts[node] else None
            elif not any(children := [branches[child] for child in range(left, max(left + 1, missing) + 1)]):
                branches[node] = None
            else:
                passed, failed, *third = (child or self._leaf(0, 0.0) for child in children)
                labels = tree.left_labels(node).tolist() if threshold != threshold else None
                if labels and records[left + 1][1] == column and np.isnan(records[left + 1][0]):
                    # onnxruntime would merge two tests of labels in a row, even if they lead to different classes.
                    failed = self._test(column, np.inf, None, failed, self._leaf(0, 0.0), True)
                branches[node] = test = self._test(column, threshold, labels, passed, failed, missing == left)
                if third:  # Only a missing value fails this test.
                    branches[node] = self._test(column, np.inf, None, test, third[0], False)
        root = branches[0] or self._leaf(0, 0.0)
        if root[1]:
            root = self._test(0, np.inf, None, root, self._leaf(classes[0], amounts[0]), True)
        self.lists["tree_roots"].append(root[0])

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
        if (
            passed[0] == failed[0]
        ):  # Before 1.24, onnxruntime takes such a root for a leaf, though one branch is a node.
            twin = self._leaf(self.lists["leaf_targetids"][passed[0]], self.lists["leaf_weights"][passed[0]])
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
