"""What every registered model must do."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ensemble import SAMME, AdaBoostM1, DecisionTree, InputError, Table, Vote, load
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
    model = model if isinstance(model, Bagged | Vote) else type(model)()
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
    copy = pickle.loads(pickle.dumps(fit(model, data)))
    np.testing.assert_array_equal(copy.predict_proba(data.X), model.predict_proba(data.X))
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
