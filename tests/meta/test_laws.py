"""The laws of boosting, over all three learners, and the loop and its kernels against their twins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from ensemble import SAMME, AdaBoostM1, DecisionStump, DecisionTree, GridStump, NaiveBayes, RealAdaBoost
from ensemble.base.estimator import clone
from ensemble.meta.boosting.weight_filter import heaviest
from ensemble.meta.boosting.weight_update import reweighted, reweighted_by_group, weigh_mistakes
from ensemble.testing import check_booster, datasets, weights
from tests.support import twins
from tests.support.examples import fit

each_learner = pytest.mark.parametrize("learner", [DecisionStump(), DecisionTree(2), NaiveBayes()], ids=repr)
some_data = datasets(min_rows=8, max_rows=24, max_classes=3, max_columns=3, weighted=True)


@each_learner
@pytest.mark.parametrize("booster", [AdaBoostM1, SAMME, RealAdaBoost])
def test_our_boosters_keep_their_laws(booster, learner):
    check_booster(booster(learner), max_examples=settings().max_examples)


@pytest.mark.parametrize(
    "booster",
    [
        SAMME(learning_rate=0.3),
        SAMME(learning_rate=2),
        AdaBoostM1(GridStump()),
        SAMME(DecisionTree(2, min_samples_leaf=2)),
        SAMME(DecisionTreeClassifier(max_depth=1)),
    ],
    ids=repr,
)
def test_they_do_at_other_rates_and_over_other_learners(booster):
    check_booster(booster, max_examples=settings().max_examples // 2)


@each_learner
@given(some_data)
def test_the_loop_matches_its_twin(learner, data):
    errors = twins.boost(clone(learner).fit, data.X, data.y, data.weights, 6)
    model = fit(AdaBoostM1(learner, n_estimators=6), data)
    assert [record.error for record in model.history_] == pytest.approx(errors, abs=1e-9)
    assert len(model.estimators_) == max(1, len(errors) - (model.stop_reason_ != "n_estimators"))


@given(st.integers(1, 30).flatmap(lambda n: st.one_of(weights(n), weights(n, whole=True))), st.integers(1, 99))
def test_the_filter_keeps_the_smallest_heaviest_set_that_exceeds_the_quantile(weight, percent):
    kept = heaviest(weight, percent) > 0
    assert weight[kept].sum() > weight.sum() * percent / 100
    assert weight[weight > weight[kept].min()].sum() <= weight.sum() * (percent / 100 + 1e-12)
    assert (weight[~kept] < weight[kept].min()).all(), "Ties are included."


@given(st.integers(0, 1000), st.integers(1, 99), st.sampled_from([0.1, 3, 30]), st.booleans())
def test_the_filter_matches_its_twin_on_many_rows(seed, percent, spread, ties):
    exponents = np.random.default_rng(seed).normal(0, spread, 1500)
    weight = np.exp(np.round(exponents, 1) if ties else exponents)
    np.testing.assert_array_equal(heaviest(weight, percent), weight * twins.heaviest(weight, percent))


def test_rows_that_hold_exactly_the_quantile_do_not_exceed_it():
    assert heaviest(np.array([0.1, 0.2, 0.3, 0.4]), 70).tolist() == [0, 0.2, 0.3, 0.4]


def test_the_passes_over_the_rows_match_numpy():
    random, n_rows = np.random.default_rng(0), 5003
    y, group, prediction = (random.integers(3, size=size, dtype=np.int32) for size in (n_rows, n_rows, 3))
    weight, factor = random.random(n_rows), random.random((3, 3))
    wrong, marked, total = prediction[group] != y, np.empty(n_rows, bool), np.cumsum(weight)[-1]
    assert weigh_mistakes(weight, y, group, prediction, marked) == np.cumsum(weight * wrong)[-1] / total
    np.testing.assert_array_equal(marked, wrong)
    for new, scaled in (
        (reweighted_by_group(weight, group, y, factor), weight * factor[group, y]),
        (reweighted(weight, wrong, if_wrong=0.3), np.where(wrong, weight * 0.3, weight)),
    ):
        np.testing.assert_array_equal(new, scaled * total / np.cumsum(scaled)[-1])
