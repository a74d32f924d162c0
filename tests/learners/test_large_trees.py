"""The ways of growing a tree that only many rows call on: fine bins, shared partitions and placing rows by rank."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble import SAMME, DecisionStump, DecisionTree, Labels, Table
from ensemble.jit import threads
from ensemble.testing import datasets
from ensemble.trees.criteria.classification import CLASS_IMPURITY
from ensemble.trees.grow.grower import Limits, TreeGrower
from tests.support import twins
from tests.support.examples import mixed


def noise(n_classes, seed):
    """With no signal, the bounds rule out few bins. One column has a frequent value, one many ties and some gaps."""
    random, n_rows = np.random.default_rng(seed), 30_000
    X = random.normal(size=(n_rows, 3))
    X[:, 1] = np.where(np.abs(X[:, 1]) < 0.2, 0, X[:, 1])
    X[:, 2] = np.where(random.random(n_rows) < 0.1, np.nan, X[:, 2].round(3))
    return X, random.integers(n_classes, size=n_rows), random.uniform(0.5, 2, n_rows)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(("criterion", "n_classes", "leaf"), [("gini", 2, 1), ("entropy", 2, 2000), ("gini", 3, 500)])
def test_fine_bins_never_hide_the_best_split(criterion, n_classes, leaf, n_jobs):
    cells, y, weight = noise(n_classes, seed=n_jobs)
    grower, limits = TreeGrower(X := Table(cells), CLASS_IMPURITY), Limits(criterion, max_depth=5, min_leaf=leaf)
    with threads.thread_limit(n_jobs):
        tree = grower.grow(X, Labels(y, range(n_classes)), weight, limits).tree
    assert grower._local.space.growth.refined.max() > 0, "no child was searched by fine bins"
    pending = [(tree.root, np.arange(len(y)))]
    while pending:
        node, rows = pending.pop()
        np.testing.assert_allclose(
            twins.mean_value(tree, node), np.bincount(y[rows], weight[rows], n_classes) / weight[rows].sum()
        )
        if tree.children(node):
            branch = twins.branches(tree, node, cells[rows])
            best = min(twins.least_threshold_cost(criterion, x, y[rows], weight[rows], leaf) for x in cells[rows].T)
            assert twins.split_cost(criterion, branch, y[rows], weight[rows]) == pytest.approx(best, abs=2e-12)
            pending += [(child, rows[branch == side]) for side, child in enumerate(tree.children(node))]


@pytest.mark.parametrize("n_threads", [2, 3, 5])
def test_any_number_of_threads_partitions_rows_alike(n_threads, monkeypatch):
    data = mixed(50_000, 2)
    model = SAMME(DecisionTree(4), n_estimators=4, weight_threshold=95)
    alone = model.set_params(n_jobs=1).fit(data.X, data.y).scores(data.X)
    monkeypatch.setattr(threads, "cores", lambda: n_threads)
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 100)
    np.testing.assert_array_equal(model.set_params(n_jobs=n_threads).fit(data.X, data.y).scores(data.X), alone)


def assert_rows_left_out_reach_their_leaves(model, X, y, weight):
    member, leaves = model.factory(X).fit(X, y, weight, placed=X)
    assert leaves.tolist() == [twins.leaf_of(member.tree_, row) for row in np.asarray(X)]


def test_the_leaves_of_one_tree_outlast_the_next():
    data = mixed(400, 3)
    grower = TreeGrower(data.X, CLASS_IMPURITY)
    grown = [grower.grow(data.X, data.y, data.weights**power, Limits("gini", max_depth=3), data.X) for power in (1, 9)]
    assert grown[0].leaves.tolist() != grown[1].leaves.tolist()
    for tree, leaves in grown:
        assert leaves.tolist() == [twins.leaf_of(tree, row) for row in np.asarray(data.X)]


@given(datasets(), st.sampled_from([DecisionStump(), DecisionTree(2), DecisionTree(None)]), st.data())
def test_rows_of_no_weight_reach_their_leaves(data, model, draw):
    present = draw.draw(st.lists(st.booleans(), min_size=len(data), max_size=len(data)).filter(any))
    assert_rows_left_out_reach_their_leaves(model, data.X, data.y, np.array(present, dtype=float))


@pytest.mark.parametrize("model", [DecisionStump(), DecisionTree(6)], ids=repr)
@pytest.mark.parametrize("rows", [slice(None), slice(100, None)])
def test_rows_between_two_training_values_go_by_the_threshold(model, rows):
    data = mixed(1000, 3, n_labels=100)
    data = data if rows.start is None else data.take(rows)
    assert_rows_left_out_reach_their_leaves(model, data.X, data.y, (np.arange(len(data)) % 9 == 0).astype(float))


@pytest.mark.parametrize("model", [DecisionStump(), DecisionTree(1)], ids=repr)
def test_a_very_light_leaf_has_exact_probabilities(model):
    X, y = Table([[1], [1], [2], [2], [2]]), Labels([0, 0, 0, 1, 1], ["a", "b"])
    weight = np.array([1, 1, 1.3e-11, 1.9e-11, 5.9e-11])
    np.testing.assert_allclose(model.fit(X, y, weight).predict_proba([[2]]), [[1 / 7, 6 / 7]], rtol=1e-13)


def test_weights_of_any_layout_are_read_rightly():
    data = mixed(500, 2)
    weight = np.arange(1000, dtype=np.float32)[::2] + 1
    odd, plain = (DecisionTree().fit_checked(data.X, data.y, given).tree_ for given in (weight, weight.astype(float)))
    np.testing.assert_array_equal(odd.leaf_values.values, plain.leaf_values.values)
