"""What every registered model must do."""

import copy
import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ensemble import SAMME, AdaBoostM1, Dataset, DecisionTree, InputError, Labels, NaiveBayes, Table, Vote, load
from ensemble.meta.bagging import Bagged
from ensemble.registry.types import BUILT_IN
from ensemble.testing import check_classifier
from tests.support.examples import column, every_model, fit, mixed, numeric

COLUMNS = {"size": [1.0, 2.0, None, 4.0, 5.0, 6.0], "kind": ["p", "p", "q", "q", None, "q"], "flag": [True, False] * 3}


@pytest.fixture(params=BUILT_IN)
def model(request):
    return every_model()[request.param]


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass(model):
    model = model if isinstance(model, Bagged) else type(model)()
    excused = {"check_sample_weight_equivalence_on_dense_data": "It samples rows."} if isinstance(model, Bagged) else {}
    results = check_estimator(model, expected_failed_checks=excused, on_fail=None)
    assert len(results) > 40
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


def test_our_own_check_passes(model):
    check_classifier(model)


@pytest.mark.parametrize(
    "X", [[[1], [2], [np.nan], [4]], [["p"], ["p"], ["q"], ["q"]], [[1, "p"], [2, "p"], [np.nan, "q"], [4, "q"]]]
)
def test_missing_values_and_text_need_no_preparation(model, X):
    assert model.fit(X * 3, list("aabb") * 3).predict(X)[[0, 1, 3]].tolist() == list("aab")


def test_an_unseen_label_counts_as_missing(model):
    model.fit([["p"], ["q"], ["q"]] * 3, list("abb") * 3)
    np.testing.assert_array_equal(model.predict_proba([["r"]]), model.predict_proba([[None]]))


@pytest.mark.parametrize(
    ("X", "y"),
    [([[0, 0], [0, 1], [1, 0], [1, 1]], "abba"), ([[1], [2]], "aa"), ([[1]], "a"), (Table(np.empty((3, 0))), "abb")],
    ids=["xor", "one class", "one row", "no columns"],
)
def test_degenerate_data_gives_a_usable_model(model, X, y):
    assert set(model.fit(X, list(y)).predict(X)) <= set(y)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert type(model).__name__ in str(model)
    assert getattr(model, "stop_reason_", "zero_error") in ("zero_error", "error_too_high", "n_estimators")


@pytest.mark.parametrize(
    ("X", "y", "weight", "message"),
    [
        (np.empty((0, 2)), [], None, "no rows"),
        (column(1, 2), [0, 1], [1, -1], "Row 1 has the weight -1"),
        (column(1, 2), [0, 1], [np.nan, 1], "Row 0 has the weight nan"),
        (column(1, 2), [0.31, 2.7], None, "looks continuous"),
        (column(1, 2), [0], None, "must match"),
    ],
)
def test_bad_input_is_a_clear_error(model, X, y, weight, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y, sample_weight=weight)


def test_input_of_the_wrong_width_or_codes_never_reaches_a_kernel(model):
    fit(model, mixed(40))
    with pytest.raises(InputError, match="expecting 6 features"):
        model.predict(np.zeros((2, 5)))
    with pytest.raises(InputError, match="label positions"):
        model.predict(np.full((2, 6), 99.0))


def test_a_row_of_weight_zero_is_absent(model):
    data = mixed(60)
    present = np.arange(60) % 3 > 0
    without = fit(clone(model), data.take(present)).predict_proba(data.X)
    np.testing.assert_allclose(model.fit(data.X, data.y, data.weights * present).predict_proba(data.X), without)


@pytest.mark.parametrize("name", ["stump", "tree", "adaboost_m1", "real_adaboost", "bagging"])
@pytest.mark.parametrize("weight", [0.25, 1e-9])
def test_the_scale_of_the_weights_changes_no_tree(name, weight):
    X, y = numeric(100)
    scaled = every_model()[name].fit(X, y, np.full(100, weight))
    np.testing.assert_allclose(scaled.predict_proba(X), every_model()[name].fit(X, y).predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_matched_by_column_name(model, frame):
    expected = model.fit(frame(COLUMNS), list("aabbab")).predict_proba(frame(COLUMNS))
    shuffled = {"extra": [0] * 6} | dict(reversed(COLUMNS.items()))
    np.testing.assert_array_equal(model.predict_proba(pd.DataFrame(shuffled)), expected)
    assert [column.kind for column in model.schema_.columns] == ["numeric", "nominal", "nominal"]
    with pytest.raises(InputError, match="needs the column 'size'"):
        model.predict(frame({"kind": ["p"], "flag": [True]}))


def test_a_model_survives_pickling_and_shows_in_a_notebook(model):
    data = mixed(50)
    again = pickle.loads(pickle.dumps(fit(model, data)))
    np.testing.assert_array_equal(again.predict_proba(data.X), model.predict_proba(data.X))
    assert "<script>" not in model.fit(column(1, 2), ["<script>", "b"])._repr_html_()


def test_pipelines_and_grid_searches_work():
    X, y = numeric(200)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SAMME(DecisionTree(), n_estimators=5)), {"samme__estimator__max_depth": [1, 3]}
    )
    assert search.fit(X, y).best_score_ > 0.65
    penguins = load("sample:penguins")
    assert GridSearchCV(AdaBoostM1(), {"n_estimators": [1, 20]}).fit(penguins.X, penguins.y).best_params_ == {
        "n_estimators": 20
    }


@pytest.mark.parametrize(
    "bad",
    [
        {"weight_threshold": 150},
        {"weight_threshold": 0},
        {"n_estimators": 2.7},
        {"estimator": DecisionTree(0)},
        {"estimator": DecisionTree},
    ],
)
def test_parameters_are_checked_by_fit(bad):
    with pytest.raises(InputError, match="must be"):
        AdaBoostM1(**bad).fit(column(1, 2), [0, 1])


def test_scikit_learns_scorers_are_right_when_the_declared_classes_are_not_sorted():
    X, y = numeric(200)
    declared = Labels(y, ["yes", "no"])
    assert cross_val_score(SAMME(), X, declared, scoring="roc_auc").mean() > 0.7


def test_a_class_or_label_found_only_in_absent_rows_is_absent():
    X, y = [["p"], ["p"], ["q"], ["r"]], list("bbca")
    weighted, without = NaiveBayes().fit(X, y, [1, 1, 1, 0]), NaiveBayes().fit(X[:3], y[:3])
    np.testing.assert_array_equal(weighted.predict_proba(X), without.predict_proba(X))


@pytest.mark.parametrize(
    "y",
    [
        pa.chunked_array([pa.array([1, None, 2]).dictionary_encode()]),
        pa.array([1, None, 2]),
        pd.Series([1, None, 2], dtype="Int64"),
        pl.Series([1, None, 2]),
        np.ma.array([1, 2, 2], mask=[0, 1, 0]),
    ],
    ids=lambda y: type(y).__name__,
)
def test_null_labels_are_missing(y):
    assert repr(Dataset.of(column(1, 2, 3), y).y.tolist()) == "[1, None, 2]"


def test_a_data_set_does_not_follow_later_changes_to_its_array():
    X, y = numeric(100)
    data = Dataset.of(X, y)
    before = fit(SAMME(), data).score(data.X, y)
    X *= -1
    assert fit(SAMME(), data).score(data.X, y) == before


@pytest.mark.parametrize(
    "X",
    [
        pa.table({"a": [2**60, 2**61, None]}),
        pa.record_batch({"a": [1, 2, None]}),
        pd.DataFrame({"a": pd.array([1, 2, None], dtype="Int8")}),
        pd.DataFrame({"a": pd.to_timedelta([1, 2, None], unit="us")}),
        pd.DataFrame({"a": pd.to_datetime(["1960-01-01", "2020-01-01", None])}),
        pl.DataFrame({"a": [datetime.time(1), datetime.time(2), None]}),
        np.array([[1], [2], ["NaT"]], dtype="timedelta64[D]"),
    ],
)
def test_ordered_types_are_numbers(X):
    low, high, missing = Dataset.of(X, list("abc")).X.column(0)
    assert low < high
    assert np.isnan(missing)


def test_booleans_match_digits_and_any_arrow_text_is_nominal():
    model = DecisionTree().fit(pd.DataFrame({"a": [True, False]}), ["t", "f"])
    assert model.predict(pd.DataFrame({"a": [0, 1]})).tolist() == ["f", "t"]
    text = pa.table({"a": pa.array(["q", None, "p"], pa.string_view())})
    np.testing.assert_array_equal(Dataset.of(text, list("abc")).X.column(0), [1, np.nan, 0])


def test_numbers_mixed_with_text_are_read_as_in_a_file():
    np.testing.assert_array_equal(Dataset.of([[1], [2], ["?"]], list("abc")).X.column(0), [1, 2, np.nan])
    with pytest.raises(InputError, match="row 2: 'many' is not a number"):
        DecisionTree().fit([[1.5], [2], ["many"]], list("abc"))


def test_a_vote_replaces_a_learner_by_name():
    assert (
        repr(Vote([("a", SAMME()), ("b", NaiveBayes())]).set_params(b=DecisionTree(), b__max_depth=1).estimators[1])
        == "('b', DecisionTree(max_depth=1))"
    )


def test_weights_are_routed_as_to_scikit_learns_own_estimators():
    (X, y), weight = numeric(100), np.arange(100.0) ** 3
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(SAMME()).fit(X, y).score(X, y) == SAMME().fit(X, y).score(X, y)
        with pytest.raises(UnsetMetadataPassedError):
            make_pipeline(SAMME()).fit(X, y, sample_weight=weight)
        asking = SAMME().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        search = GridSearchCV(asking, {"n_estimators": [5]}).fit(X, y, sample_weight=weight)
    np.testing.assert_array_equal(search.predict_proba(X), SAMME(n_estimators=5).fit(X, y, weight).predict_proba(X))


def test_shap_may_blank_the_feature_names_of_a_copy():
    frame = pd.DataFrame({"a": [1, 2], "b": [2, 1]})
    twin = copy.copy(DecisionTree().fit(frame, [0, 1]))
    twin.feature_names_in_ = None
    assert twin.predict(frame.to_numpy()).tolist() == [0, 1]
