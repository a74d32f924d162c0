"""Users' own boosters: what the loop gives them and refuses, and what `check_booster` catches."""

import re

import numpy as np
import pytest

from ensemble import SAMME, AdaBoostM1, Booster, DecisionTree, InputError, Stage
from ensemble.testing import check_booster, datasets
from tests.support.examples import fit, mixed, numeric


class Plain(Booster):
    """AdaBoost.M1 in plain NumPy, with a method for each part that a planted fault replaces."""

    def boost(self, weight, trainer):
        member = trainer.fit(weight)
        if member.error == 0 or self.is_too_high(member.error):
            return Stage(member, stop="error_too_high" if member.error else "zero_error")
        odds = (1 - member.error) / member.error
        return Stage(member, self.vote(odds), self.update(weight, member.wrong, odds))

    def is_too_high(self, error):
        return error >= 0.5

    def vote(self, odds):
        return np.log(odds)

    def update(self, weight, wrong, odds):
        total = weight.sum()
        weight[wrong] *= odds
        return weight * total / weight.sum()


def planted(**methods):
    return type("Planted", (Plain,), {name: staticmethod(method) for name, method in methods.items()})()


def update(*given):
    return Plain().update(*given)


def test_a_variant_in_plain_numpy_equals_the_built_in_one_and_keeps_the_laws():
    data = mixed(300)
    plain, own = (fit(kind(DecisionTree(2), trace=True), data) for kind in (Plain, AdaBoostM1))
    np.testing.assert_allclose(plain.predict_proba(data.X), own.predict_proba(data.X))
    np.testing.assert_allclose(plain.trace_[3].weights, own.trace_[3].weights)
    check_booster(Plain)


@pytest.mark.parametrize(
    ("fault", "law"),
    [
        ({"update": lambda weight, wrong, odds: update(weight, ~wrong, odds)}, "mistakes_gain"),
        ({"update": lambda weight, wrong, odds: weight}, "mistakes_gain"),
        ({"update": lambda weight, wrong, odds: update(weight, wrong, -odds / 2)}, "positive_weights"),
        ({"update": lambda weight, wrong, odds: np.where(wrong, np.nan, weight)}, "positive_weights"),
        ({"update": lambda weight, wrong, odds: np.where(wrong, weight * odds, weight)}, "constant_total"),
        ({"update": lambda weight, wrong, odds: update(weight, wrong, odds**0.5)}, "no_edge_left"),
        ({"is_too_high": lambda error: error == 1}, "(beats_guessing|positive_votes)"),
        ({"vote": lambda odds: -np.log(odds)}, "positive_votes"),
        ({"vote": lambda odds: 2 * np.log(odds)}, "exponential_update"),
        ({"vote": lambda odds: np.log(odds) + np.random.uniform(0, 1e-7)}, "seeded"),
    ],
    ids=["backwards", "never", "negative", "nan", "total", "halfway", "keeps", "vote", "double", "unseeded"],
)
def test_a_planted_fault_is_caught_on_a_small_input(fault, law):
    with pytest.raises(AssertionError, match=f"Planted breaks the law `{law}`") as caught:
        check_booster(planted(**fault))
    assert len(re.search(r"y = \[(.*)\]", str(caught.value))[1].split(",")) <= 10


def test_with_two_classes_a_member_kept_at_one_half_breaks_the_law_of_guessing():
    with pytest.raises(AssertionError, match=r"(?s)`beats_guessing`.*kept a member with ε = 0\.[5-9]"):
        check_booster(planted(is_too_high=lambda error: error == 1), data=datasets(max_classes=2))


@pytest.mark.parametrize("path", ["resample=True, weight_threshold=100", "resample=False, weight_threshold=80"])
def test_a_fault_on_one_path_alone_is_caught(path):
    class Sometimes(Plain):
        def update(self, weight, wrong, odds):
            is_faulty = path == f"resample={self.resample}, weight_threshold={self.weight_threshold}"
            return weight if is_faulty else super().update(weight, wrong, odds)

    with pytest.raises(AssertionError, match=f"(?s)mistakes_gain.*with {path}"):
        check_booster(Sometimes)


def test_an_unclaimed_law_is_passed_over_and_a_misspelled_one_is_refused():
    booster = planted(update=lambda weight, wrong, odds: np.where(wrong, weight * odds, weight))
    type(booster).unclaimed_laws = ("constant_total",)
    check_booster(booster, max_examples=30)
    type(booster).unclaimed_laws = ("constant_totals",)
    with pytest.raises(InputError, match="Did you mean 'constant_total'"):
        check_booster(booster)


def test_a_variant_that_raises_is_reported_with_its_input():
    with pytest.raises(AssertionError, match=r"(?s)fails to fit.*have the shape \(1,\).*X = ") as caught:
        check_booster(planted(update=lambda weight, wrong, odds: weight[:1]))
    assert isinstance(caught.value.__cause__, InputError)


def test_a_variant_that_never_boosts_does_not_pass():
    with pytest.raises(AssertionError, match="stopped in round 1 on every example"):
        check_booster(planted(is_too_high=lambda error: True), max_examples=10)


@pytest.mark.parametrize(
    ("boost", "message"),
    [
        (lambda w, t: (t.fit(w), 1, w), "must return a Stage"),
        (lambda w, t: Stage(None, 1, w), "must return a Stage"),
        (lambda w, t: Stage(t.fit(w), 1), "must give a `vote` and the next `weight`"),
        (lambda w, t: Stage(t.fit(w), np.inf, w), "gave the vote inf"),
        (lambda w, t: Stage(t.fit(w), w, w), "gave the vote array"),
        (lambda w, t: Stage(t.fit(w), 1, w, stop=True), "gave the stop True"),
        (lambda w, t: Stage(t.fit(w), 1, w[:3]), r"shape \(3,\).*each of the 20 rows"),
        (lambda w, t: Stage(t.fit(w), 1, w[:, None]), r"shape \(20, 1\)"),
        (lambda w, t: Stage(t.fit(w), 1, -w), "row 0 the weight -1"),
        (lambda w, t: Stage(t.fit(w), 1, w * np.nan), "row 0 the weight nan"),
        (lambda w, t: Stage(t.fit(w), 1, w * 0), "have 0 as their largest"),
        (lambda w, t: t.fit(w[:3]), r"given to `trainer.fit` have the shape \(3,\)"),
        (lambda w, t: t.fit(w, [20]), "positions among the 20 rows"),
        (lambda w, t: t.fit(w, w < 0), "no row that has any weight"),
    ],
)
def test_what_a_variant_gives_is_checked(boost, message):
    with pytest.raises(InputError, match=message):
        planted(boost=boost).fit(*numeric(20))


@pytest.mark.parametrize("resample", [False, True])
def test_a_variant_chooses_its_rows_and_names_its_stop(resample):
    X, y = np.arange(10.0)[:, None], np.array([0, 0, 0, 1, 1, 1, 0, 0, 0, 0])
    booster = planted(boost=lambda weight, trainer: Stage(trainer.fit(weight, range(6)), 2, stop="enough <for now>"))
    model = booster.set_params(resample=resample).fit(X, y)
    assert (model.stop_reason_, model.history_[0].rows) == ("enough <for now>", 6)
    assert model.history_[0].error == pytest.approx(np.mean(model.predict(X) != y))
    assert model.predict(X)[6:].tolist() == [1] * 4
    assert "Stopped in round 1: enough <for now>." in str(model)


def test_a_subclass_of_a_built_in_booster_may_adjust_its_stage():
    class Gentle(SAMME):
        def boost(self, weight, trainer):
            stage = super().boost(weight, trainer)
            return stage._replace(stop="small_vote") if stage.vote < 0.3 else stage

    *earlier, last = Gentle().fit(*numeric(200)).estimator_weights_
    assert last < 0.3 <= min(earlier)


class Subsampling(Plain):
    def boost(self, weight, trainer):
        member = trainer.fit(weight, trainer.random.random(len(weight)) < 0.1)
        return Stage(member, 1, weight) if member.error < 0.35 else Stage(member, stop="error_too_high")


def test_a_truncated_variant_goes_on_as_the_longer_fit_did():
    X, y = numeric(200)
    full = Subsampling(DecisionTree(), n_estimators=12, resample=True).fit(X, y)
    assert len({record.draws for record in full.history_[3:]}) > 1
    assert full.truncated(3).set_params(warm_start=True, n_estimators=12).fit(X, y).history_ == full.history_


def test_a_warm_start_refuses_a_round_that_fits_twice():
    booster = planted(boost=lambda w, t: Stage(t.fit(w), 1, w * (1 + t.fit(w).wrong))).set_params(warm_start=True)
    with pytest.raises(InputError, match=r"calls `trainer\.fit` twice"):
        booster.fit(*numeric(50)).set_params(n_estimators=11).fit(*numeric(50))
    assert len(booster.estimators_) == 10


def test_a_first_vote_of_zero_counts_as_zero_in_the_trace():
    X, y = numeric(50)
    model = planted(boost=lambda w, t: Stage(t.fit(w), len(model.history_), w)).set_params(trace=True)
    np.testing.assert_allclose(model.fit(X, y).trace_[-1].scores, model.scores(X))


def test_a_rule_in_the_hooks_of_the_first_release_is_refused_and_not_ignored():
    with pytest.raises(InputError, match="Write its rule as `boost"):
        type("Old", (SAMME,), {"judge": lambda self, error: None})().fit(*numeric(20))
