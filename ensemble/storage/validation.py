"""Checking a model that came from a file. Kernels do not check bounds, so every index is checked here."""

import functools
from typing import Any

import numpy as np

from ensemble.base.model import Model
from ensemble.core.arrays import Array
from ensemble.learners.grid_stump import GridStump
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.learners.tree_classifier import TreeClassifier
from ensemble.meta.boosting.booster import Booster
from ensemble.meta.boosting.history import Trace
from ensemble.meta.ensemble import Ensemble
from ensemble.trees.structure import MASK_BITS, NODE, Tree


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _require_numbers(array: Array, *shape: int) -> None:
    require(array.dtype == np.float64 and array.shape == shape, "an array has the wrong shape")
    require(np.isfinite(array).all(), "a number is not finite")


@functools.singledispatch
def check_learned(model: Model) -> None:
    """Raise ValueError unless the model is safe to predict with. A learner with no kernel of its own always is."""


@check_learned.register
def _(model: TreeClassifier) -> None:
    tree, nodes = model.tree_, model.tree_.nodes
    require(nodes.dtype == NODE and nodes.ndim == tree.labels.ndim == 1 and len(nodes), "a tree has no nodes")
    require(tree.labels.dtype == np.int32, "a tree's labels are not whole numbers")
    _require_numbers(tree.distribution, len(nodes), model.target_.n_outputs)
    _require_numbers(nodes["weight"], len(nodes))
    require(tree.distribution.min() >= 0 and nodes["weight"].min() >= 0 and nodes["weight"][0], "a weight is negative")
    require(0 <= nodes["prediction"].min() <= nodes["prediction"].max() < model.target_.n_outputs, "a class is unknown")
    require(nodes["column"].max() < max(len(model.schema_), len(nodes) == 1), "a tree tests an unknown column")
    _check_links(tree)
    tests = np.isnan(nodes["threshold"])
    require(not nodes["labels_end"][~tests].any() and not nodes["labels_start"][~tests].any(), "a threshold has labels")
    for node in np.flatnonzero(tests).tolist():
        labels, declared = tree.left_labels(node).tolist(), model.schema_.columns[nodes["column"][node]].labels
        require(nodes["labels_start"][node] <= nodes["labels_end"][node] <= len(tree.labels), "labels are misplaced")
        require(labels == sorted(labels) and 0 <= labels[0] <= labels[-1] < len(declared or ()), "a label is unknown")
        require(
            nodes["label_mask"][node] == sum(1 << label for label in labels if label < MASK_BITS), "a mask is wrong"
        )


def _check_links(tree: Tree) -> None:
    nodes, leaf, own = tree.nodes, tree.is_leaf, np.arange(len(tree.nodes))
    require((nodes["missing"] == own)[leaf].all() and (nodes["threshold"][leaf] == np.inf).all(), "a leaf leads on")
    left, missing = nodes["left"][~leaf].astype(np.int64), nodes["missing"][~leaf].astype(np.int64)
    require(((own[~leaf] < left) & (left <= missing) & (missing <= left + 2)).all(), "a node's children are misplaced")
    children = np.concatenate([left, left + 1, missing[missing == left + 2]])
    require(np.array_equal(np.sort(children), own[1:]), "a node has no parent, or two")
    ancestor, depth = tree.parents(), np.sign(own)
    while ancestor.any():
        ancestor, depth = ancestor[ancestor], depth + depth[ancestor]
    require(tree.depth == depth.max(), "a tree's depth is wrong")


@check_learned.register
def _(model: NaiveBayes) -> None:
    factors, n_columns, n_classes = model.factors_, len(model.schema_), model.target_.n_outputs
    label_start = model.schema_.label_start
    require(factors.label_start.dtype == np.int64 and np.array_equal(factors.label_start, label_start), "labels differ")
    for by_column in (factors.log_precision, factors.exponent, model.rounding_.precision, model.rounding_.origin):
        _require_numbers(by_column, n_columns)
    for by_column_and_class in (factors.mean, factors.deviation):
        _require_numbers(by_column_and_class, n_columns, n_classes)
    _require_numbers(factors.log_share, n_classes, label_start[-1])
    _require_numbers(model.class_prior_, n_classes)
    require(
        all((a > 0).all() for a in (factors.deviation, model.rounding_.precision, model.class_prior_)), "a scale is 0"
    )
    nominal = model.schema_.nominal
    require(
        (model.rounding_.precision[nominal] == 1).all() and not model.rounding_.origin[nominal].any(), "labels shift"
    )


@check_learned.register
def _(model: GridStump) -> None:
    require(0 <= model.column_ < max(len(model.schema_), 1), "a stump tests an unknown column")
    require(
        len(model.branch_classes_) == 3 and set(model.branch_classes_) <= set(range(model.target_.n_outputs)),
        "a class is unknown",
    )


@check_learned.register
def _(model: Ensemble) -> None:
    require(model.members_, "an ensemble has no members")
    _require_numbers(model.estimator_weights_, len(model.members_))
    require(model.estimator_weights_.min() >= 0, "a vote is negative")
    if isinstance(model, Booster):
        require(len(model.history_) >= len(model.members_), "a booster lacks its history")
        require(model.voting_.kind != "log" or model.voting_.smoothing > 0, "a booster lacks its smoothing")
        model.trace_ = Trace()
    model._build_combiner()
