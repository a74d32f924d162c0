import numpy as np
import pytest
from hypothesis import given

from ensemble import Column, Dataset, InputError, Labels, NaiveBayes, Schema, Table, load
from ensemble.testing import datasets
from tests.support import twins
from tests.support.examples import column, fit, mixed, numeric


@given(datasets(weighted=True))
def test_it_matches_its_twin(data):
    np.testing.assert_allclose(
        fit(NaiveBayes(), data).predict_proba(data.X), twins.naive_bayes(data, np.asarray(data.X)), atol=1e-9
    )


@pytest.mark.parametrize("n_rows", [100, 5000])
def test_the_series_for_narrow_steps_matches_the_twin_far_into_the_tails(n_rows):
    data, cells = mixed(n_rows, 3), np.asarray(mixed(2000, 3, seed=1).X) * [4, 1, 1, 2, 9, 1]
    np.testing.assert_allclose(fit(NaiveBayes(), data).predict_proba(cells), twins.naive_bayes(data, cells), atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 11])
def test_many_rows_and_columns_match_the_twin(n_classes):
    """They span several runs, tiles and groups, and more values than are remembered."""
    data = mixed(9000, n_classes, n_labels=700)
    rounded = np.random.default_rng(0).normal(data.y.codes[:, None] / 9, 3, (len(data), 35)).round()
    schema = Schema([*data.X.schema.columns, *(Column(f"rounded {at}") for at in range(35))])
    data = Dataset(Table(np.hstack([data.X, rounded]), schema), data.y, data.weights)
    expected = twins.naive_bayes(data, np.asarray(data.X))
    np.testing.assert_allclose(fit(NaiveBayes(), data).predict_proba(data.X), expected, atol=1e-8)


def test_steps_too_far_out_for_single_precision_stay_exact():
    model = NaiveBayes().fit(column(0, 1, 2), list("aab"))
    assert model.rounding_.steps(Table(column(2**24 + 2, np.nan)))[0, 0].item() == 2**24 + 1


def test_a_test_fold_does_not_leak_into_the_precision():
    data = mixed(200)
    view = data.take(slice(50))
    np.testing.assert_allclose(
        fit(NaiveBayes(), view).predict_proba(data.X), twins.naive_bayes(view, np.asarray(data.X)), atol=1e-9
    )


def test_a_constant_column_gives_the_priors():
    np.testing.assert_allclose(
        NaiveBayes().fit(column(5, 5, 5), list("aab")).predict_proba(column(5, 7)), [[0.6, 0.4]] * 2
    )


def test_a_small_column_decides_beside_a_huge_one():
    X = np.column_stack([[0, 0.1, 1, 1.1], [1e6, -1e6, 1e6, -1e6]])
    assert NaiveBayes().fit(X, list("aabb")).score(X, list("aabb")) == 1


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1, 1e9)])
def test_units_hardly_matter(scale, shift):
    iris = load("sample:iris")
    moved = iris.X * scale + shift
    assert NaiveBayes().fit(moved, iris.y).score(moved, iris.y) == pytest.approx(
        fit(NaiveBayes(), iris).score(iris.X, iris.y), abs=0.015
    )


def test_both_tails_are_accurate():
    assert (
        NaiveBayes().fit(column(0, 1, 2, 3, 4, 5), list("aaabbb")).predict_proba(column(-10, 15)).max(axis=1).min()
        > 0.999
    )


def test_a_class_with_no_rows_gets_no_spike_at_zero():
    y = Labels([0, 0, 0, 1, 1, 1], ["a", "b", "c"])
    probabilities = NaiveBayes().fit(column(10, 11, 12, 13, 14, 15), y).predict_proba(column(11))
    assert probabilities.argmax() == 0


def test_an_attribute_of_weight_zero_is_ignored():
    X = Table(column(0, 0, 9), Schema([Column("x", weight=0)]))
    np.testing.assert_allclose(NaiveBayes().fit(X, list("aab")).predict_proba(X), [[0.6, 0.4]] * 3)


def test_an_infinite_value_is_a_clear_error():
    with pytest.raises(InputError, match="'x0' holds an infinite value"):
        NaiveBayes().fit(column(1, np.inf), list("ab"))
    with pytest.raises(InputError, match="infinite"):
        NaiveBayes().fit(column(1, 2), list("ab")).predict(column(-np.inf))


@pytest.mark.parametrize("values", [(-1e308, 1e308), (0, 1e-300), (1e308, 1e308)])
def test_extreme_values_give_finite_probabilities(values):
    assert np.isfinite(NaiveBayes().fit(column(*values), list("ab")).predict_proba(column(*values, 1e308, 0))).all()


@pytest.mark.parametrize("unit", [1e-250, 1e75, 1e250])
def test_the_unit_does_not_count_however_vast(unit):
    X, y = numeric(200)
    expected = NaiveBayes().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(NaiveBayes().fit(X * unit, y).predict_proba(X * unit), expected, atol=1e-9)
