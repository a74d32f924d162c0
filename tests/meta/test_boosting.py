import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from ensemble import (
    SAMME,
    AdaBoostM1,
    BoostingWarning,
    DataWarning,
    DecisionStump,
    DecisionTree,
    GridStump,
    InputError,
    NaiveBayes,
    RealAdaBoost,
    load,
)
from tests.support.examples import column, fit, mixed, numeric

BOOSTERS = [AdaBoostM1, SAMME, RealAdaBoost]
FIVE_CLASSES = column(*range(1, 11)), np.repeat(list("abcde"), 2)


class Scripted:
    """Takes no weights, and gets wrong the rows that the script lists for each fit."""

    script, sizes = None, None

    def fit(self, X, y):
        Scripted.sizes.append(len(X))
        self.wrong = Scripted.script.pop(0)

    def predict(self, X):
        rows = np.asarray(X)[:, 0]
        return (rows % 2 == 1) != np.isin(rows, self.wrong)


def scripted(*script, **settings):
    Scripted.script, Scripted.sizes = list(script), []
    return AdaBoostM1(Scripted(), **settings).fit(column(*range(10)), np.arange(10) % 2 == 1)


@pytest.mark.parametrize(
    ("script", "reason", "members"),
    [
        ([[0, 1, 2, 3, 4]], "error_too_high", 1),
        ([[0], [0]], "error_too_high", 1),
        ([[0], [1], [0, 1]], "error_too_high", 2),
        ([[]] * 10, "zero_error", 1),
        ([[0], [1], *[[]] * 10], "zero_error", 2),
    ],
)
def test_a_stop_keeps_a_first_member_and_discards_a_later_one(script, reason, members):
    model = scripted(*script)
    assert (model.stop_reason_, len(model.estimators_), Scripted.script) == (reason, members, [])
    assert [record.kept for record in model.history_].count(True) == members


def test_a_perfect_sample_is_drawn_again():
    assert [record.draws for record in scripted([], [], [0], [1], n_estimators=2).history_] == [3, 1]


def test_the_filter_applies_to_resampling_too():
    scripted([0, 1], [2], n_estimators=2, weight_threshold=40)
    assert Scripted.sizes == [10, 2]


def test_m1_stalls_on_many_classes_and_names_the_cure():
    with pytest.warns(BoostingWarning, match=r"round 1 with ε = 0\.6.*SAMME.*deeper tree") as caught:
        model = AdaBoostM1().fit(*FIVE_CLASSES)
    assert (len(caught), caught[0].filename) == (1, __file__)
    assert (model.stop_reason_, model.estimator_weights_.tolist()) == ("error_too_high", [0])


def test_samme_fits_many_classes_with_confident_probabilities():
    model = SAMME().fit(*FIVE_CLASSES)
    assert model.score(*FIVE_CLASSES) == 1
    assert model.predict_proba(FIVE_CLASSES[0]).max() > 0.99


@pytest.mark.parametrize("booster", BOOSTERS)
def test_one_round_equals_the_learner_alone(booster):
    X, y = [["p"]] * 8 + [["q"]] * 2, ["a"] * 8 + ["b"] * 2
    np.testing.assert_array_equal(
        booster(NaiveBayes(), n_estimators=1).fit(X, y).predict_proba(X), NaiveBayes().fit(X, y).predict_proba(X)
    )


def test_a_perfect_later_tree_outweighs_the_earlier_ones():
    X, y = column(1, 2, 3, 4, 5, 6), list("abaaab")
    model = SAMME(DecisionTree(2)).fit(X, y)
    *earlier, last = model.estimator_weights_
    assert 0 < sum(earlier) < last < np.inf
    assert (model.stop_reason_, model.score(X, y)) == ("zero_error", 1)


@pytest.mark.parametrize("booster", [SAMME, RealAdaBoost])
@pytest.mark.parametrize("rate", [3, 10, 50])
def test_wild_learning_rates_stay_finite(booster, rate):
    X, y = numeric(60, n_classes=3)
    model = booster(learning_rate=rate, n_estimators=10_000).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.estimator_errors_.min() > 0


@pytest.mark.parametrize(("n_classes", "depth", "rate"), [(2, 1, 1.0), (2, 2, 0.5), (5, 1, 1.0), (5, 3, 0.8)])
def test_samme_agrees_with_scikit_learn(n_classes, depth, rate):
    X, y = numeric(1500, n_classes=n_classes)
    ours = SAMME(DecisionTree(depth), n_estimators=30, learning_rate=rate).fit(X, y)
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=30, learning_rate=rate).fit(X, y)
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_, atol=1e-9)
    np.testing.assert_allclose(ours.estimator_weights_, theirs.estimator_weights_, atol=1e-9)


def test_each_round_gives_the_learner_a_fresh_seed():
    for resample in (False, True):
        model = SAMME(DecisionTree(max_features=1), n_estimators=8, resample=resample).fit(*numeric(200))
        assert len({member.random_state for member in model.estimators_}) == 8


@pytest.mark.parametrize(
    "learner",
    [LogisticRegression(), LinearSVC(), KNeighborsClassifier(15), make_pipeline(DecisionTreeClassifier(max_depth=2))],
    ids=repr,
)
def test_scikit_learns_classifiers_are_base_learners(learner):
    X, y = numeric(200)
    labels = np.array(["no", "yes"])[y]
    assert AdaBoostM1(learner, n_estimators=3).fit(X, labels).score(X, labels) > 0.7


def test_real_votes_need_probabilities():
    with pytest.raises(InputError, match="needs predict_proba"):
        RealAdaBoost(LinearSVC()).fit(*numeric(20))


def test_class_weights_are_row_weights():
    X, y = numeric(200)
    y = y * (np.arange(200) % 2)
    balanced = len(y) / (2 * np.bincount(y))
    for class_weight, factors in (({1: 5}, np.array([1, 5])), ("balanced", balanced)):
        np.testing.assert_allclose(
            SAMME(class_weight=class_weight).fit(X, y).predict_proba(X), SAMME().fit(X, y, factors[y]).predict_proba(X)
        )
    with pytest.warns(DataWarning, match="names 7, which no row has"):
        without = SAMME(class_weight={7: 2, "1.0": 5}).fit(X, y)
    np.testing.assert_array_equal(without.scores(X), SAMME(class_weight={1: 5}).fit(X, y).scores(X))


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("settings", [{}, {"resample": True}, {"n_iter_no_change": 3}])
def test_a_warm_start_and_a_truncation_equal_a_plain_fit(booster, settings):
    data, learner = mixed(300), DecisionTree(2, max_features=2)
    whole = fit(booster(learner, n_estimators=20, **settings), data)
    warm = fit(booster(learner, n_estimators=7, warm_start=True, **settings), data)
    first = warm.estimators_[0]
    assert whole.truncated(7).history_ == warm.history_
    np.testing.assert_array_equal(whole.truncated(7).predict_proba(data.X), warm.predict_proba(data.X))
    fit(warm.set_params(n_estimators=20), data)
    assert (warm.history_, warm.stop_reason_, warm.estimators_[0]) == (whole.history_, whole.stop_reason_, first)
    np.testing.assert_array_equal(warm.predict_proba(data.X), whole.predict_proba(data.X))


def test_validation_stops_boosting():
    model = RealAdaBoost(DecisionTree(), n_estimators=500, n_iter_no_change=5, validation_fraction=0.2).fit(
        *numeric(500)
    )
    assert (model.stop_reason_, model.history_[0].rows) == ("no_improvement", 400)
    assert 5 < len(model.estimators_) < 100


def test_the_five_point_toy_set():
    toy = load("sample:toy")
    model = fit(AdaBoostM1(GridStump(), n_estimators=9, stop_at_zero_training_error=True, trace=True), toy)
    assert model.stop_reason_ == "zero_training_error"
    assert [(stump.column_, round(stump.threshold_, 9)) for stump in model.estimators_] == [
        (0, 1.3),
        (1, 1.0),
        (0, 0.9),
    ]
    assert model.estimator_errors_ == pytest.approx([1 / 5, 1 / 8, 1 / 7])
    assert model.estimator_weights_ / 2 == pytest.approx(
        [0.6931471805599453, 0.9729550745276565, 0.8958797346140273], abs=1e-14
    )
    assert model.decision_function(toy.X) / 2 == pytest.approx(
        [1.17568763, 2.56198199, -0.77022252, -0.77022252, 0.61607184]
    )
    assert [traced.training_error for traced in model.trace_] == [0.2, 0.2, 0]
    assert "Round 2: ε = 0.1250" in repr(model.trace_)


def test_a_warm_start_never_drops_a_member():
    model = SAMME(n_estimators=30, warm_start=True).fit(*numeric(300))
    assert len(model.set_params(n_estimators=40, n_iter_no_change=1).fit(*numeric(300)).estimators_) >= 30


def test_a_plug_in_cannot_change_the_boosters_weights():
    class Careless(NaiveBayes):
        def learn(self, X, y, weight):
            super().learn(X, y, weight)
            weight **= 0.5

    careless, careful = (fit(SAMME(learner, n_estimators=4), mixed(100)) for learner in (Careless(), NaiveBayes()))
    assert careless.history_ == careful.history_


@pytest.mark.parametrize("copies", [1, 10])
def test_a_booster_that_ends_worse_than_its_first_member_warns(copies):
    data = load("sample:breast-cancer").take(np.tile(np.arange(569), copies))
    with pytest.warns(BoostingWarning, match="worse than its first member.*learning_rate of at most 1"):
        SAMME(learning_rate=3).fit(data.X, data.y)
    assert SAMME().fit(data.X, data.y).advice_ is None


def test_a_warm_start_after_truncation_goes_on_with_the_same_samples():
    X, y = numeric(200)
    cut = SAMME(n_estimators=9, resample=True).fit(X, y).truncated(5).set_params(warm_start=True, n_estimators=12)
    assert cut.fit(X, y).history_ == SAMME(n_estimators=12, resample=True).fit(X, y).history_


def test_an_interrupted_warm_start_leaves_the_model_as_it_was(monkeypatch):
    X, y = numeric(200)
    model = SAMME(n_estimators=5, warm_start=True).fit(X, y)
    before = model.predict_proba(X), list(model.history_)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(DecisionStump, "grow", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_estimators=9).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), before[0])
    assert model.history_ == before[1]


@pytest.mark.parametrize("size", [-1, 0, 1.5])
def test_truncating_checks_its_size(size):
    with pytest.raises(InputError, match="n_estimators must be"):
        SAMME().fit(*numeric(50)).truncated(size)


def test_a_warm_start_at_another_rate_weighs_rows_by_the_votes_that_were_cast():
    X, y = numeric(200)
    model = SAMME(n_estimators=4, warm_start=True, trace=True).fit(X, y)
    votes = model.estimator_weights_
    model.set_params(n_estimators=6, learning_rate=0.3).fit(X, y)
    lost = np.exp(votes @ [traced.predicted != y for traced in model.trace_[:4]])
    np.testing.assert_array_equal(model.estimator_weights_[:4], votes)
    np.testing.assert_allclose(model.trace_[4].weights, lost / lost.sum())
