import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from ensemble import (
    AdaBoostM1,
    BoostingWarning,
    Dataset,
    DecisionStump,
    DecisionTree,
    InputError,
    Labels,
    NaiveBayes,
    cross_validate,
    evaluate,
)
from ensemble.data.splits import Folds, hold_out
from ensemble.evaluation.significance import corrected_t_test, friedman_test, ranks_of
from tests.support.examples import column, mixed

class_codes = st.lists(st.integers(-1, 3), min_size=6, max_size=60).map(lambda codes: Labels(codes, list("abcd")))


@given(class_codes, st.integers(2, 6), st.integers(0, 99))
def test_folds_partition_the_rows_and_spread_each_class(y, count, seed):
    splits = list(Folds(y, count, seed))
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(y)))
    assert all(sorted([*train, *test]) == list(range(len(y))) for train, test in splits)
    assert np.ptp([np.bincount(y.codes[split.test] + 1, minlength=5) for split in splits], axis=0).max() <= 1
    np.testing.assert_array_equal(Folds(y, count, seed)[count - 1].train, splits[-1].train)


@given(class_codes, st.floats(0.05, 0.95))
def test_a_hold_out_takes_its_share_of_each_class_but_never_all(y, share):
    train, test = hold_out(y, share, 1)
    assert set(y.codes[train]) == set(y.codes)
    assert (
        np.abs(np.bincount(y.codes[test] + 1, minlength=5) - share * np.bincount(y.codes + 1, minlength=5)).max() <= 2
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_metrics_agree_with_scikit_learn(n_classes):
    data = mixed(400, n_classes, n_labels=2)
    result = cross_validate(DecisionTree(min_samples_leaf=30), data, folds=5)
    y, weighted = np.asarray(data.y), {"sample_weight": data.weights}
    one_hot = np.eye(n_classes)[data.y.codes]
    expected = {
        "accuracy": metrics.accuracy_score(y, result.predicted, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, result.predicted, **weighted),
        "kappa": metrics.cohen_kappa_score(y, result.predicted, **weighted),
        "f1": metrics.f1_score(y, result.predicted, average="weighted", **weighted),
        "mcc": metrics.matthews_corrcoef(y, result.predicted, **weighted),
        "roc_auc": metrics.roc_auc_score(one_hot, result.probabilities, average="weighted", **weighted),
        "prc_auc": metrics.average_precision_score(one_hot, result.probabilities, average="weighted", **weighted),
        "log_loss": metrics.log_loss(y, np.maximum(result.probabilities, 1e-15), **weighted),
        "mae": metrics.mean_absolute_error(one_hot, result.probabilities, **weighted),
        "rmse": metrics.mean_squared_error(one_hot, result.probabilities, **weighted) ** 0.5,
    }
    assert {name: getattr(result, name) for name in expected} == pytest.approx(expected)


def test_a_rare_class_has_its_column_in_every_fold_and_undefined_figures_say_so():
    result = cross_validate(DecisionStump(), Dataset.of(column(*range(9)), list("aaaabbbbc")), folds=2)
    assert result.probabilities.shape == (9, 3)
    assert np.isnan(result.per_class["precision"][2])
    assert "? marks a figure that is undefined" in str(result)


def test_rows_with_no_class_change_no_figure():
    train, test = mixed(100), mixed(80, seed=1)
    blanked = Dataset(test.X, Labels(np.where(np.arange(80) < 50, test.y.codes, -1), test.y.classes), test.weights)
    assert evaluate(NaiveBayes(), train, blanked).weighted == pytest.approx(
        evaluate(NaiveBayes(), train, test.take(slice(50))).weighted
    )


def test_a_class_that_only_the_test_set_has_counts_as_an_error():
    result = evaluate(DecisionStump(), Dataset.of(column(1, 2), ["b", "c"]), Dataset.of(column(1, 2), ["a", "c"]))
    assert (result.accuracy, result.classes.tolist()) == (0.5, ["b", "c", "a"])


def test_a_stalled_booster_warns_once_for_all_folds():
    with pytest.warns(BoostingWarning) as caught:
        cross_validate(AdaBoostM1(), Dataset.of(column(*range(100)), np.arange(100) // 10))
    assert [warning.category for warning in caught].count(BoostingWarning) == 1


def test_too_many_folds_are_refused():
    with pytest.raises(InputError, match="number of rows, 5"):
        cross_validate(DecisionStump(), mixed(5))


def test_the_t_tests_known_answers():
    assert corrected_t_test(np.array([5, 2, 1, 6, 1, 1, 1, 1, 1, 1]), 1 / 9) == pytest.approx(
        0.04635384769328561, abs=1e-12
    )
    assert (corrected_t_test(np.zeros(10), 1 / 9), corrected_t_test(np.ones(10), 1 / 9)) == (1, 0)


def test_friedmans_test_agrees_with_scipy():
    scores = np.random.default_rng(0).integers(0, 5, (12, 4)) + np.arange(4.0)
    np.testing.assert_array_equal(ranks_of(scores), stats.rankdata(-scores, axis=1))
    assert friedman_test(ranks_of(scores)) == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
