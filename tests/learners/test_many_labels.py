import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from ensemble import SAMME, Column, Dataset, DataWarning, DecisionTree, RandomForest, RealAdaBoost, Schema, Table
from tests.support import twins
from tests.support.examples import fit, mixed


def labelled(codes, n_labels):
    return Table(np.asarray(codes, float)[:, None], Schema([Column("k", tuple(f"l{n}" for n in range(n_labels)))]))


def area(model, frame):
    data, held = (
        Dataset.of(frame.drop(columns="target"), frame.target),
        np.random.RandomState(0).permutation(len(frame)) % 3 == 0,
    )
    return roc_auc_score(frame.target[held], fit(model, data.take(~held)).predict_proba(data.X[held])[:, 1])


@given(st.integers(0, 10**6), st.sampled_from([12, 60, 400]), st.sampled_from([0, 0.5, 2]), st.sampled_from([0.1, 1.5]))
def test_pooling_matches_its_twin(seed, n_labels, effect, spread):
    random = np.random.default_rng(seed)
    codes = np.r_[np.arange(12), (n_labels * random.random(900) ** 3).astype(int)]
    y = (effect * random.normal(size=n_labels)[codes] + random.logistic(size=len(codes)) > 0.5).astype(int)
    weight, X = random.lognormal(0, spread, len(y)), labelled(codes, n_labels)
    tree, expected = DecisionTree(1).fit(X, y, weight).tree_, twins.credible_sides(codes, y, weight)
    assert (len(tree.nodes) == 1) == (expected is None)
    if expected is not None:
        sides = twins.branches(tree, 0, np.asarray(X))
        np.testing.assert_array_equal(sides == sides[0], expected)
        np.testing.assert_allclose(
            twins.mean_value(tree, tree.children(0)[0])[1], np.average(y[sides == 0], weights=weight[sides == 0])
        )


def test_ten_labels_are_not_pooled_however_many_are_declared():
    X, y = labelled(range(10), 500), np.arange(10) % 3 == 0
    assert DecisionTree(1).fit(X, y).score(X, y) == 1


def test_a_view_and_a_copy_of_its_rows_grow_the_same_tree():
    whole = labelled(np.r_[np.arange(30), np.zeros(2000)], 30)
    view, y = whole.take(slice(30)), np.arange(30) % 2
    assert str(DecisionTree().fit(view, y)) == str(DecisionTree().fit(Table(view, view.schema), y))
    assert len(DecisionTree().fit(view, y).tree_.nodes) == 1


def test_common_labels_count_though_most_rows_have_one_of_their_own():
    codes = np.r_[np.zeros(90), np.arange(1, 311)]
    assert DecisionTree().fit(X := labelled(codes, 311), codes == 0).score(X, codes == 0) == 1


def test_rare_and_unseen_labels_go_together_but_a_telling_gap_goes_apart():
    codes = np.r_[np.zeros(90), np.arange(1, 31)]
    assert DecisionTree(1).fit(labelled(codes, 40), codes == 0).predict(labelled([0, 5, 39], 40)).tolist() == [1, 0, 0]
    gaps = np.r_[np.full(40, np.nan), np.arange(80)]
    assert DecisionTree(1).fit(X := labelled(gaps, 80), np.isnan(gaps)).score(X, np.isnan(gaps)) == 1


def test_one_rare_row_does_not_decide_for_unseen_labels():
    codes = np.r_[np.arange(1500) % 15, 15]
    assert DecisionTree().fit(labelled(codes, 17), codes >= 14).predict(labelled([16, np.nan], 17)).tolist() == [0, 0]


def test_weights_that_may_be_counts_of_rows_get_a_note():
    codes, y = np.arange(100) // 2, np.arange(100) % 2
    with pytest.warns(DataWarning, match="labels of 'k' by their rows"):
        DecisionTree().fit(labelled(codes, 50), y, np.where(codes % 2 == y, 900, 100))


def test_large_labels_are_tested_though_they_tell_only_together():
    first, second = np.random.default_rng(0).integers(0, 30, (2, 50_000))
    X = pd.DataFrame({"first": pd.Categorical(first), "second": pd.Categorical(second)})
    assert DecisionTree(None).fit(X, y := (first + second) % 2).score(X, y) > 0.95


def test_threads_do_not_change_pooling():
    data = mixed(40_000, 3, n_labels=300)
    one, two = (fit(SAMME(DecisionTree(5), n_estimators=5, n_jobs=jobs), data).scores(data.X) for jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTree(5),
        SAMME(DecisionTree(), n_estimators=100),
        RealAdaBoost(DecisionTree(), n_estimators=100),
        RandomForest(50),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("shares", [np.ones(300), 1 / np.arange(1, 2001)], ids=["even", "long-tailed"])
def test_a_column_of_noise_costs_next_to_nothing(shared, model, shares):
    frame = pd.read_parquet(shared / "data/suite/classification/telco_churn.parquet")
    noise = np.random.default_rng(1).choice(len(shares), len(frame), p=shares / shares.sum())
    assert area(model, frame.assign(noise=[f"l{code}" for code in noise])) > area(model, frame) - 0.015


@pytest.mark.parametrize("booster", [SAMME, RealAdaBoost])
def test_many_labels_that_are_the_signal_are_learned(shared, booster):
    frame = pd.read_parquet(shared / "data/suite/classification/amazon_access.parquet")
    assert area(booster(DecisionTree(), n_estimators=100), frame) >= 0.81
