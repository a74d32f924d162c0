"""The split search and the predictor, against brute force and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from ensemble import SAMME, Column, Dataset, DecisionStump, DecisionTree, RandomForest, RealAdaBoost, Schema, Table
from ensemble.data.index import build_index
from ensemble.jit import threads
from ensemble.testing import datasets
from ensemble.trees.predict.traverse import find_leaves
from tests.support import twins
from tests.support.examples import column, fit, mixed, numeric

CRITERIA = ["gini", "entropy", "error"]


def all_candidates(candidates_of, data, rows):
    cells = np.asarray(data.X)[rows]
    return [
        branch for at, one in enumerate(data.X.schema.columns) for branch in candidates_of(cells[:, at], one.labels)
    ]


def assert_first_of_the_best_stumps(data, criterion):
    tree, y = fit(DecisionStump(criterion), data).tree_, data.y.codes
    candidates = all_candidates(twins.stump_candidates, data, slice(None))
    costs = np.array([twins.split_cost(criterion, branch, y, data.weights) for branch in candidates])
    assert (len(tree.nodes) > 1) == bool(candidates)
    if candidates:
        first = candidates[np.argmax(costs <= costs.min() + 1e-12)]
        np.testing.assert_array_equal(twins.branches(tree, 0, np.asarray(data.X)), first)


def assert_every_split_is_the_best(data, model):
    tree, cells = fit(model, data).tree_, np.asarray(data.X)
    pending = [(tree.root, np.arange(len(data)), 0)]
    while pending:
        node, rows, depth = pending.pop()
        y, weight = data.y.codes[rows], data.weights[rows]
        np.testing.assert_allclose(
            twins.mean_value(tree, node), np.bincount(y, weight, len(data.y.classes)) / weight.sum()
        )
        may_split = depth != model.max_depth and len(set(y)) > 1 and len(rows) >= model.min_samples_split
        candidates = all_candidates(twins.tree_candidates, data, rows) if may_split else []
        allowed = [branch for branch in candidates if np.bincount(branch).min() >= model.min_samples_leaf]
        assert bool(tree.children(node)) == bool(allowed)
        if allowed:
            branch = twins.branches(tree, node, cells[rows])
            best = min(twins.split_cost(model.criterion, other, y, weight) for other in allowed)
            assert twins.split_cost(model.criterion, branch, y, weight) == pytest.approx(best, abs=2e-12)
            assert np.bincount(branch).min() >= model.min_samples_leaf
            pending += [(child, rows[branch == side], depth + 1) for side, child in enumerate(tree.children(node))]


@given(datasets(weighted=True), st.sampled_from(CRITERIA))
def test_a_stump_is_the_first_of_the_best(data, criterion):
    assert_first_of_the_best_stumps(data, criterion)


@given(
    datasets(weighted=True, max_rows=20), st.sampled_from(CRITERIA), st.sampled_from([1, 3, None]), st.integers(1, 3)
)
def test_each_split_of_a_tree_is_the_best(data, criterion, depth, leaf):
    assert_every_split_is_the_best(data, DecisionTree(depth, criterion=criterion, min_samples_leaf=leaf))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_bounds_never_hide_the_best_split(criterion, n_classes):
    """With this many rows the bins hold many values each, and only those with a low bound are opened."""
    for seed in range(3):
        assert_first_of_the_best_stumps(mixed(600, n_classes, seed), criterion)
    assert_every_split_is_the_best(
        mixed(500, n_classes), DecisionTree(3, criterion=criterion, min_samples_leaf=n_classes - 1)
    )


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_columns_that_are_mostly_one_value_are_summed_rightly(n_classes, seed):
    """The first block of four columns is summed from its other rows alone. The second has a dense column."""
    X, y = numeric(700, 6, n_classes, seed)
    X[:, :5] = np.where(np.abs(X[:, :5] - 0.15 * seed) < 1.9, 0, X[:, :5])
    X[(y == seed % 2) & (np.arange(700) % 17 == 0), 1] = np.nan
    data = Dataset.of(X, y, np.random.default_rng(seed).uniform(0.5, 2, 700))
    data = data.take(slice(100, None)) if seed % 2 else data
    assert (data.X.shared(build_index).common_bin > 0).tolist() == [True] * 4 + [False] * 2
    assert_first_of_the_best_stumps(data, "entropy")
    assert_every_split_is_the_best(data, DecisionTree(3))


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(("n_classes", "depth", "leaf"), [(2, 1, 1), (2, 4, 1), (5, 5, 1), (2, 12, 9), (5, 12, 9)])
def test_trees_agree_with_scikit_learn(criterion, n_classes, depth, leaf):
    X, y = numeric(6000, 9, n_classes)
    weight = np.random.default_rng(1).uniform(0.5, 2, len(y))
    settings = {"max_depth": depth, "criterion": criterion, "min_samples_leaf": leaf, "min_samples_split": 40}
    ours, theirs = (kind(**settings).fit(X, y, sample_weight=weight) for kind in (DecisionTree, DecisionTreeClassifier))
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)
    if depth < 5:
        np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("n_labels", [5, 100, 400])
@pytest.mark.parametrize("model", [DecisionStump(), DecisionTree(), DecisionTree(None)], ids=repr)
def test_the_predictor_matches_its_twin(model, n_labels):
    tree, other = fit(model, mixed(2000, 3, n_labels=n_labels)).tree_, mixed(300, 3, seed=1, n_labels=n_labels)
    assert find_leaves(tree, other.X).tolist() == [twins.leaf_of(tree, row) for row in np.asarray(other.X)]


@pytest.mark.parametrize("n_labels", [5, 100])
@pytest.mark.parametrize("depth", [1, 2, 5, None])
def test_flat_arrays_predict_as_the_members_do_one_by_one(depth, n_labels):
    data, other = mixed(800, 3, n_labels=n_labels), mixed(3000, 3, seed=1, n_labels=n_labels)
    forest = fit(RandomForest(9, max_depth=depth), data)
    expected = np.mean([member.predict_proba(other.X) for member in forest.estimators_], axis=0)
    np.testing.assert_allclose(forest.predict_proba(other.X), expected, atol=1e-14)


@pytest.mark.parametrize("model", [SAMME(n_estimators=40), RealAdaBoost(n_estimators=40)], ids=repr)
def test_a_row_gets_the_same_scores_alone_as_among_many(model):
    X = np.asarray(mixed(5000, 3, seed=1).X)
    scores = fit(model, mixed(800, 3)).decision_function(X)
    np.testing.assert_array_equal(scores[:40], np.vstack([model.decision_function(row[None]) for row in X[:40]]))


@given(datasets(weighted=True), st.data())
def test_a_view_learns_as_a_copy_of_its_rows(data, draw):
    view = data.take(draw.draw(st.lists(st.integers(0, len(data) - 1), min_size=1, max_size=60)))
    copy = Dataset(Table(np.array(view.X), view.X.schema), view.y, view.weights)
    for model in (DecisionStump(), DecisionTree(None, min_samples_leaf=2)):
        np.testing.assert_allclose(
            fit(model, view).predict_proba(data.X), fit(model, copy).predict_proba(data.X), atol=1e-12
        )


@pytest.mark.parametrize(
    "model", [SAMME(n_estimators=9), RealAdaBoost(DecisionTree(5), n_estimators=5), RandomForest(6)], ids=repr
)
def test_threads_change_nothing(model, monkeypatch):
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 100)
    data = mixed(9000, 3)
    wide = np.hstack([data.X, data.X * 2, data.X])  # Repeated columns tie across the threads' shares.
    alone, together = (model.set_params(n_jobs=jobs).fit(wide, data.y).predict_proba(wide + 0.1) for jobs in (1, 2))
    np.testing.assert_array_equal(alone, together)


@pytest.mark.parametrize(
    "pair",
    [
        (1700000001, 1700000002),
        (0, 1e-300),
        (1.0000000000000002, 1.0000000000000004),
        (-1e308, 1e308),
        (-np.inf, np.inf),
        (1, np.inf),
        (1e308, 1.7e308),
    ],
)
def test_any_two_values_are_separated(pair):
    for model in (DecisionStump(), DecisionTree()):
        assert model.fit(column(*pair), ["a", "b"]).predict(column(*pair)).tolist() == ["a", "b"]


def test_being_missing_can_be_the_whole_test():
    X = np.column_stack([[1, 1, np.nan, np.nan], [1, 2, 1, 2]])
    assert DecisionStump().fit(X, list("aabb")).score(X, list("aabb")) == 1


def test_a_missing_value_of_no_weight_is_absent():
    assert DecisionStump().fit(column(1, 2, np.nan), list("abb"), [1, 1, 0]).predict_proba(column(np.nan)).tolist() == [
        [0.5, 0.5]
    ]


def test_very_light_rows_are_still_told_apart():
    X, y = column(1, 2, 3, 4, 5, 6), list("aababa")
    assert DecisionTree(None).fit(X, y, [1, 1, 1, 1e-9, 1e-9, 1e-9]).score(X, y) == 1


def test_identifiers_do_not_crowd_out_real_columns():
    X, y = numeric(300)
    schema = Schema([Column("id", tuple(map(str, range(300)))), Column("real")])
    model = DecisionTree().fit(Table(np.column_stack([np.arange(300), X[:, 0]]), schema), y)
    assert model.feature_importances_.tolist() == [0, 1]


def test_fifty_thousand_labels_and_ten_thousand_columns_work():
    codes = np.arange(200_000) % 50_000
    X = Table(codes[:, None], Schema([Column("many", tuple(map(str, range(50_000))))]))
    assert DecisionTree(1).fit(X, codes % 3 == 0).score(X, codes % 3 == 0) == 1
    wide = np.random.default_rng(0).normal(size=(60, 10_000))
    assert DecisionTree().fit(wide, wide[:, 9_876] > 0).feature_importances_.argmax() == 9_876


def test_a_tree_prints_its_rules_with_names():
    schema = Schema([Column("size"), Column("colour", ("red", "green", "blue"))])
    X = Table([[1, 0], [2, 1], [1, 2], [8, 0], [9, 1], [np.nan, 2]], schema)
    assert DecisionTree().fit(X, list("aabccc")).describe().splitlines() == [
        "size <= 5",
        "|   colour = blue: b (100.0% of 1)",
        "|   colour != blue: a (100.0% of 2)",
        "size > 5 or missing: c (100.0% of 3)",
    ]
