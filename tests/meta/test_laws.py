"""The laws of AdaBoost.M1, over all three learners and both paths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble import SAMME, AdaBoostM1, Dataset, DecisionStump, DecisionTree, NaiveBayes, RealAdaBoost
from ensemble.base.estimator import clone
from ensemble.meta.boosting.weight_filter import heaviest
from ensemble.meta.boosting.weight_update import reweighted, reweighted_by_group, weigh_mistakes
from ensemble.testing import datasets, weights
from tests.support import twins
from tests.support.examples import fit

each_learner = pytest.mark.parametrize("learner", [DecisionStump(), DecisionTree(2), NaiveBayes()], ids=repr)
each_path = pytest.mark.parametrize("resample", [False, True], ids=["reweighting", "resampling"])
some_data = datasets(min_rows=8, max_rows=24, max_classes=3, max_columns=3, weighted=True)


class Spy:
    """Notes what it is given."""

    seen = None

    def __init__(self, learner):
        self.learner = learner

    def fit(self, X, y, sample_weight=None):
        Spy.seen.append(sample_weight)
        self.learner.fit(X, y, sample_weight)

    def predict(self, X):
        return self.learner.predict(X)

    def predict_proba(self, X):
        return self.learner.predict_proba(X)


@each_learner
@each_path
@given(some_data, st.sampled_from([100, 100, 80]))
def test_each_round_keeps_the_laws(learner, resample, data, threshold):
    before = np.array(data.X), data.y.codes.copy(), data.weights.copy()
    model = fit(AdaBoostM1(learner, resample=resample, weight_threshold=threshold, trace=True), data)
    for now, then in zip((data.X, data.y.codes, data.weights), before, strict=True):
        np.testing.assert_array_equal(now, then, err_msg="Inputs are unchanged.")
    for last, following in zip(model.trace_, model.trace_[1:], strict=False):
        wrong = last.predicted != last.actual
        assert last.weights[wrong].sum() == pytest.approx(last.record.error)
        assert following.weights[wrong].sum() == pytest.approx(0.5), "The last member's error becomes ½."
        np.testing.assert_array_equal(following.weights > last.weights, wrong, err_msg="Only wrong rows gain.")
        assert 0 < following.record.error < 0.5
        assert following.record.vote == pytest.approx(np.log(1 / following.record.error - 1))
    errors = model.estimator_errors_
    if errors[0] < 0.5:
        assert 1 - model.score(data.X, data.y, data.weights) <= np.prod(2 * np.sqrt(errors * (1 - errors))) + 1e-9


@each_learner
@given(some_data, st.sampled_from([AdaBoostM1, SAMME, RealAdaBoost]))
def test_weights_stay_finite_and_positive_and_keep_their_total(learner, data, booster):
    Spy.seen = []
    fit(booster(Spy(learner), n_estimators=6), data)
    np.testing.assert_array_equal(Spy.seen[0], data.weights)
    for weight in Spy.seen:
        assert weight.min() > 0
        assert weight.sum() == pytest.approx(data.weights.sum())


@each_learner
@given(some_data)
def test_the_loop_matches_its_twin(learner, data):
    errors = twins.boost(clone(learner).fit, data.X, data.y, data.weights, 6)
    model = fit(AdaBoostM1(learner, n_estimators=6), data)
    assert [record.error for record in model.history_] == pytest.approx(errors, abs=1e-9)
    assert len(model.estimators_) == max(1, len(errors) - (model.stop_reason_ != "n_estimators"))


@each_learner
@given(some_data, st.data(), st.sampled_from([AdaBoostM1, SAMME, RealAdaBoost]))
def test_a_whole_weight_equals_repeated_rows(learner, data, draw, booster):
    counts = draw.draw(weights(len(data), whole=True, zeros=True))
    rows = np.repeat(np.arange(len(data)), counts.astype(int))
    weighted = booster(learner, n_estimators=5).fit(data.X, data.y, counts)
    repeated = booster(learner, n_estimators=5).fit(data.X[rows], data.y[rows])
    np.testing.assert_allclose(weighted.predict_proba(data.X), repeated.predict_proba(data.X), atol=1e-7)


@each_learner
@given(some_data, st.randoms(use_true_random=False), st.sampled_from([100, 75]))
def test_row_order_is_irrelevant_to_reweighting(learner, data, random, threshold):
    shuffled = data.take(random.sample(range(len(data)), len(data)))
    shuffled = Dataset(type(data.X)(np.array(shuffled.X), data.X.schema), shuffled.y, shuffled.weights)
    one, other = (
        fit(AdaBoostM1(learner, n_estimators=4, weight_threshold=threshold), rows) for rows in (data, shuffled)
    )
    np.testing.assert_allclose(one.predict_proba(data.X), other.predict_proba(data.X), atol=1e-7)


@each_learner
@each_path
@given(some_data, st.integers(-5, 2**40))
def test_a_seed_fixes_the_model(learner, resample, data, seed):
    one, other = (fit(AdaBoostM1(learner, resample=resample, random_state=seed), data) for _ in range(2))
    assert one.history_ == other.history_
    np.testing.assert_array_equal(one.predict_proba(data.X), other.predict_proba(data.X))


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
        (reweighted(weight, wrong, 0.3), np.where(wrong, weight * 0.3, weight)),
    ):
        np.testing.assert_array_equal(new, scaled * total / np.cumsum(scaled)[-1])
