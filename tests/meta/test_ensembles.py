"""Bagging, voting, nesting, and the ways of seeing inside."""

import itertools

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from ensemble import (
    SAMME,
    AdaBoostM1,
    Bagging,
    DecisionStump,
    DecisionTree,
    InputError,
    NaiveBayes,
    RandomForest,
    RealAdaBoost,
    Vote,
)
from ensemble.base.estimator import clone
from tests.support.examples import column, fit, mixed, numeric

OF_TREES = [
    AdaBoostM1(DecisionTree()),
    SAMME(n_estimators=10),
    RealAdaBoost(n_estimators=10),
    RandomForest(10),
    Bagging(voting="hard"),
]
WRAPPERS = {
    "m1": lambda inner: AdaBoostM1(inner, n_estimators=2),
    "real": lambda inner: RealAdaBoost(inner, n_estimators=2),
    "bagging": lambda inner: Bagging(inner, n_estimators=3),
    "vote": lambda inner: Vote([inner, NaiveBayes()]),
}


@pytest.mark.parametrize(("outer", "inner"), list(itertools.product(WRAPPERS, WRAPPERS)))
def test_any_ensemble_nests_in_any_other(outer, inner):
    data = mixed(200)
    assert fit(WRAPPERS[outer](WRAPPERS[inner](DecisionTree(2))), data).score(data.X, data.y) > 0.9


def test_bags_keep_their_size_and_follow_the_weights():
    X, y = numeric(100)
    model = Bagging(max_samples=0.58).fit(X, y, np.where(y, 0.25, 1e-9))
    assert [tree.tree_.leaf_weights.tolist() for tree in model.estimators_] == [[58]] * 10


def test_the_out_of_bag_score_covers_only_rows_with_a_vote():
    X, y = column(*range(8)), np.array(list("aaaabbbb"))
    model = Bagging(KNeighborsClassifier(1), n_estimators=2, oob_score=True).fit(X, y)
    left_out = [~np.isin(X[:, 0], member._fit_X[:, 0]) for member in model.estimators_]
    votes = sum(
        member.predict_proba(X) * absent[:, None] for member, absent in zip(model.estimators_, left_out, strict=True)
    )
    voted = votes.any(axis=1)
    assert 0 < model.oob_rows_ == voted.sum() < 8
    assert model.oob_score_ == np.mean(model.classes_[votes.argmax(axis=1)][voted] == y[voted])
    assert f"the {model.oob_rows_} rows with a vote" in str(model)


def test_votes_are_weighted_means():
    data, learners = mixed(150, 3), [DecisionStump(), NaiveBayes(), DecisionTree()]
    alone = [fit(clone(learner), data) for learner in learners]
    soft, hard = (
        fit(Vote(learners, voting=voting, weights=[1, 2, 4]), data).predict_proba(data.X) for voting in ("soft", "hard")
    )
    np.testing.assert_allclose(soft, np.average([model.predict_proba(data.X) for model in alone], 0, [1, 2, 4]))
    np.testing.assert_allclose(
        hard, np.average([np.eye(3)[model.predict_coded(data.X)] for model in alone], 0, [1, 2, 4])
    )


def test_a_vote_takes_named_pairs_and_checks_its_weights():
    model = Vote([("tree", DecisionTree()), ("bayes", NaiveBayes())]).set_params(tree__max_depth=1)
    assert model.fit(*numeric(50)).estimators_[0].tree_.depth == 1
    with pytest.raises(InputError, match="one weight for each"):
        model.set_params(weights=[1]).fit(*numeric(50))


@pytest.mark.parametrize("model", [*OF_TREES, SAMME(NaiveBayes(), n_estimators=4)], ids=repr)
def test_each_stage_equals_a_fit_of_that_size(model):
    data = mixed(200, 3)
    fit(model, data)
    for size, (labels, probabilities) in enumerate(
        zip(model.staged_predict(data.X), model.staged_predict_proba(data.X), strict=True), 1
    ):
        smaller = fit(clone(model).set_params(n_estimators=size), data)
        np.testing.assert_allclose(probabilities, smaller.predict_proba(data.X), atol=1e-12)
        np.testing.assert_array_equal(labels, smaller.predict(data.X))
    assert size == len(model.estimators_) > 1


@pytest.mark.parametrize("model", OF_TREES, ids=repr)
def test_contributions_add_up_to_the_score(model):
    other = mixed(100, 3, seed=1)
    base, by_column = fit(model, mixed(200, 3)).contributions(other.X)
    np.testing.assert_allclose(base + by_column.sum(axis=1), model.decision_function(other.X), atol=1e-10)
    assert not by_column[:, model.feature_importances_ == 0].any()
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("model", OF_TREES, ids=repr)
def test_margins_are_positive_where_the_prediction_is_right(model):
    other = mixed(100, 3, seed=1)
    margins = fit(model, mixed(200, 3)).margins(other.X, other.y)
    assert np.abs(margins).max() <= 1
    decided = np.abs(margins) > 1e-9
    np.testing.assert_array_equal((margins > 0)[decided], (model.predict(other.X) == other.y)[decided])


def test_the_hardest_rows_are_the_mislabelled_ones():
    X, _ = numeric(300)
    y = X[:, 0] > 0
    flipped = np.argsort(X[:, 0])[[40, 250]]
    y[flipped] = ~y[flipped]
    assert {hard.row for hard in SAMME(n_estimators=10).fit(X, y).hardest_rows(X, y, 2)} == set(flipped)


def test_a_vote_seeds_its_members():
    X, y = numeric(100)
    one, again, other = (
        Vote([RandomForest(3, random_state=None)], random_state=seed).fit(X, y).scores(X) for seed in (1, 1, 2)
    )
    assert (np.array_equal(one, again), np.array_equal(one, other)) == (True, False)
