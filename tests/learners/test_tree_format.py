"""Trees that no grower makes yet: any number of children, and leaf values of any sign and width."""

import itertools

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble import Column, DecisionTree, Schema, Table, load_model, save_model, to_onnx
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.predict.contributions import contributions_of
from ensemble.trees.predict.forest import Forest
from ensemble.trees.structure import LABEL_LIST, LABEL_MASK, MULTIWAY, NUMERIC_TEST, SPLIT, Tree
from tests.support import twins

SIZES = {"few": 4, "many": 70}
SCHEMA = Schema([Column("x"), *(Column(name, tuple(map(str, range(size)))) for name, size in SIZES.items())])
widths = st.sampled_from([1, 2, 3, 12])


def table(random, n_rows):
    cells = np.column_stack([random.normal(size=n_rows), *(random.integers(n, size=n_rows) for n in SIZES.values())])
    return Table(np.where(random.random(cells.shape) < 0.1, np.nan, cells), SCHEMA)


def random_test(random, labels):
    """Its threshold, column and kind, and how many branches it has."""
    kind = random.integers(4)
    if kind == LABEL_LIST:
        labels += [30, *np.sort(random.choice(70, 30, replace=False))]
        return len(labels) - 31, 2, kind, 2
    column = random.integers(1, 3)
    return {
        NUMERIC_TEST: (random.normal(), 0, kind, 2),
        LABEL_MASK: (random.integers(1, 2 ** [4, 53][column - 1]), column, kind, 2),
        MULTIWAY: (0, column, kind, len(SCHEMA.columns[column].labels)),
    }[kind]


def random_tree(random, width):
    """A few leaves recur all over it."""
    n_splits = random.integers(8)
    n_leaves, nodes, depths, splits, labels = random.integers(1, n_splits + 2), [-1], [0], [], []
    for split in range(n_splits):
        at = random.choice(np.flatnonzero(np.less(nodes, 0)))
        threshold, column, kind, n_branches = random_test(random, labels)
        nodes[at], missing = split, random.integers(n_branches + 1)
        splits.append((threshold, column, len(nodes), missing, kind, 1))
        nodes += (~random.integers(n_leaves, size=max(n_branches, missing + 1))).tolist()
        depths += [depths[at] + 1] * (len(nodes) - len(depths))
    dense = random.normal(size=(n_leaves, width)) * (random.random((n_leaves, width)) < 2 / width)
    arrays = np.int32(nodes), np.array(splits, SPLIT), np.int32(labels), LeafValues.of(dense)
    return Tree(*arrays, random.uniform(1, 9, n_leaves), np.int32(dense.argmax(axis=1)), 9.0, max(depths))


def values_of(tree, X):
    return twins.dense_values(tree)[[twins.leaf_of(tree, row) for row in np.asarray(X)]]


@given(st.integers(0, 999), widths, st.sampled_from([1, 20]))
def test_a_forest_adds_up_the_leaves_on_few_rows_and_on_many(seed, width, copies):
    random = np.random.default_rng(seed)
    trees, X = [random_tree(random, width) for _ in range(5)], table(random, 60)
    rows, scores = np.arange(60 * copies) % 60, np.zeros((60 * copies, width))
    Forest(trees, LeafValues.stacked([tree.leaf_values for tree in trees])).add_scores(X.take(rows), scores, 0, 5)
    np.testing.assert_array_equal(scores, sum(values_of(tree, X) for tree in trees)[rows])


@given(st.integers(0, 999), widths)
def test_contributions_credit_each_step_of_the_path(seed, width):
    random = np.random.default_rng(seed)
    tree, X, expected = random_tree(random, width), table(random, 20), np.zeros((20, 3, width))
    for own, row in zip(expected, np.asarray(X), strict=True):
        for node, child in itertools.pairwise(twins.path_of(tree, row)):
            own[tree.splits["column"][node]] += twins.mean_value(tree, child) - twins.mean_value(tree, node)
    base, by_column = contributions_of([tree], tree.leaf_values, X)
    np.testing.assert_allclose(base, twins.mean_value(tree, tree.root), atol=1e-12)
    np.testing.assert_allclose(by_column, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_it_is_saved_printed_and_exported(seed, tmp_path):
    random = np.random.default_rng(seed)
    tree, X = random_tree(random, 3), table(random, 200)
    model = DecisionTree().fit(X, np.arange(200) % 3)
    model.tree_ = tree
    save_model(model, tmp_path / "m")
    loaded, expected = load_model(tmp_path / "m"), values_of(tree, X)
    np.testing.assert_array_equal(loaded.predict_proba(X), expected)
    assert len(loaded.describe().splitlines()) == max(1, len(tree.nodes) - 1)
    session = onnxruntime.InferenceSession(to_onnx(loaded).SerializeToString())
    np.testing.assert_allclose(session.run(None, {"X": np.asarray(X)})[1], expected, atol=1e-12)


def test_a_branch_for_each_label_prints_by_name():
    model = DecisionTree().fit(Table([[0], [1]], Schema([Column("sky", ("sun", "fog", "rain"))])), ["no", "yes"])
    model.tree_ = model.tree_._replace(
        nodes=np.int32([0, -1, -2, -1, -2]), splits=np.array([(0, 0, 1, 3, MULTIWAY, 1)], SPLIT)
    )
    conditions = [line.split(":")[0] for line in model.describe().splitlines()]
    assert conditions == ["sky = sun", "sky = fog", "sky = rain", "sky is missing"]
