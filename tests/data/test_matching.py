"""One rule matches names, labels and classes, from files, frames and arrays."""

import contextlib
import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ensemble import (
    Bagging,
    Dataset,
    DataWarning,
    DecisionTree,
    InputError,
    Vote,
    evaluate,
    load,
    load_model,
    save_model,
)
from tests.support.examples import CASES, column, fit, numeric

pytestmark = pytest.mark.usefixtures("no_notes")


def trained_on(case, **options):
    return fit(DecisionTree(), load(CASES / case, **options))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "d.csv").write_text(text.replace(" / ", "\n"))
        return load(tmp_path / "d.csv", **options)

    return read


@pytest.mark.parametrize(
    "y",
    [
        [0, 0, 1, 1],
        [0.0, 0.0, 1.0, 1.0],
        [b"0", b"0", b"1", b"1"],
        [False, False, True, True],
        ["0.0", "0.0", " 1", " 1"],
    ],
)
def test_a_class_is_the_same_in_any_type(y):
    frame, data = pd.read_csv(CASES / "digit-classes.csv")[["x"]], load(CASES / "digit-classes.csv")
    assert fit(DecisionTree(), data).score(frame, y) == 1
    result = evaluate(DecisionTree(), data, Dataset.of(frame, y))
    assert (result.accuracy, result.classes.tolist()) == (1, ["0", "1"])
    assert DecisionTree().fit(frame, y).score(data.X, data.y) == 1


def test_booleans_match_their_words():
    assert DecisionTree().fit(column(1, 2), ["false", "true"]).score(column(1, 2), [False, True]) == 1


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pd.DataFrame.to_numpy])
def test_padded_codes_match_their_numbers(convert):
    frame = pd.read_csv(CASES / "padded-codes.csv")[["k"]]
    assert trained_on("padded-codes.csv").predict(convert(frame)).tolist() == list("aabbcc")


def test_a_number_that_two_labels_spell_matches_neither(read):
    model = fit(DecisionTree(), read("k,c / 007,a / 07,b"))
    with pytest.warns(DataWarning, match="1 cell with a label never seen"):
        model.predict(pd.DataFrame({"k": [7]}))


def test_letter_case_is_merged_alike_in_files_and_frames():
    frame = pd.read_csv(CASES / "letter-case.csv")
    with pytest.warns(DataWarning, match="identifier"):
        data = load(CASES / "letter-case.csv")
    with pytest.warns(DataWarning, match="y spells a class in several ways"):
        others = [Dataset.of(X[["x", "city"]], X["churn"]) for X in (frame, pl.from_pandas(frame))]
    for one in (data, *others):
        assert (one.X.schema.columns[1].labels, one.y.classes.tolist()) == (("Paris", "Rome"), ["No", "Yes"])
        assert_array_equal(one.X, data.X)
        assert one.y.tolist() == data.y.tolist()


def test_the_commonest_spelling_stands_and_any_matches_it(read):
    data = read("city,c / paris,a / paris,a / Paris,a / Rome,b")
    assert data.X.schema.columns[0].labels == ("Rome", "paris")
    asked = pd.DataFrame({"CITY": ["PARIS", "Ｒｏｍｅ", " rome "]})
    assert fit(DecisionTree(), data).predict(asked).tolist() == list("abb")


@pytest.mark.parametrize("labels", [("Paris", "Paris."), ("A", "a"), ("AA", "Aa"), ("RRYY", "RrYy"), ("aB3x", "ab3X")])
def test_look_alikes_stay_apart_with_a_note(read, labels):
    for make in (lambda: read("k,c / {},p / {},q".format(*labels)), lambda: Dataset.of([[k] for k in labels], [0, 1])):
        with pytest.warns(DataWarning, match=f"has both '{labels[0]}' and '{labels[1]}'"):
            assert make().X.schema.columns[0].labels == labels


def test_nominal_and_arff_keep_labels_as_written(read):
    arff = "@relation r / @attribute k {Paris,paris} / @attribute c {Yes,yes} / @data / Paris,Yes / paris,yes"
    for data in (read("k,c / Paris,Yes / paris,yes", nominal=["k", "c"]), read(arff)):
        assert (data.X.schema.columns[0].labels, data.y.tolist()) == (("Paris", "paris"), ["Yes", "yes"])
        assert fit(DecisionTree(), data).score([["paris"], ["Paris"]], ["yes", "Yes"]) == 1


def test_unseen_labels_get_a_note_with_their_count_and_the_nearest():
    model = DecisionTree().fit([["Paris"], ["Rome"]], [0, 1])
    with pytest.warns(DataWarning, match="2 cells with .* 'Pariss' .*nearest known is 'Paris'") as caught:
        model.predict([["Pariss"], ["Rome"], ["Pariss"]])
    assert [warning.filename for warning in caught] == [__file__]


def test_unseen_classes_get_a_note_and_only_unseen_ones_an_error():
    train = load(CASES / "dotted-train.csv")
    with pytest.warns(DataWarning, match="1 row with a class never seen.*nearest known is 'high'"):
        assert fit(DecisionTree(), train).score(train.X, ["low", "low", "high", "high."]) == 0.75
    for attempt in (
        lambda: load(CASES / "dotted-test.csv", like=train),
        lambda: evaluate(DecisionTree(), train, load(CASES / "dotted-test.csv")),
        lambda: fit(DecisionTree(), train).score(train.X, ["low.", "low.", "high.", "high."]),
    ):
        with pytest.raises(InputError, match=r"No row to test has a class seen in training.*'high\.'.*'high'"):
            attempt()


@pytest.mark.parametrize("names", [(2020, 2021), (0, 1), (1, 0)])
def test_columns_named_by_numbers_are_matched_by_name(names):
    frame = pd.DataFrame(dict(zip(names, ([1.0, 2, 3, 4], [4.0, 3, 2, 1]), strict=True)))
    model = DecisionTree().fit(frame, list("aabb"))
    with pytest.warns(DataWarning, match="out of order") if names == (0, 1) else contextlib.nullcontext():
        assert model.predict(frame[list(names[::-1])]).tolist() == list("aabb")
    assert model.predict(frame.to_numpy()).tolist() == list("aabb")


def test_a_frames_array_holds_values_and_a_tables_array_positions(tmp_path):
    frame, y = pd.DataFrame({"k": pd.Categorical([1, 1, 2, 2, 3, 3]), "x": 0.5}), list("aabbcc")
    save_model(DecisionTree().fit(frame, y), tmp_path / "m")
    for model in (DecisionTree().fit(frame, y), load_model(tmp_path / "m")):
        assert model.predict(frame.to_numpy()[:4]).tolist() == y[:4]
    assert Vote([DecisionTree()]).fit(frame, y).estimators_[0].predict(frame.to_numpy()[:4]).tolist() == y[:4]
    data = Dataset.of(frame, y)
    assert fit(DecisionTree(), data).predict(np.asarray(data.X)).tolist() == y
    with pytest.warns(DataWarning, match="could be its labels, or their positions"):
        fit(DecisionTree(), data).predict(np.asarray(data.X)[2:])


def test_numbers_that_pandas_left_as_text_give_the_model_that_the_file_does():
    frame = pd.read_csv(CASES / "blank-among-numbers.csv")
    assert str(DecisionTree().fit(frame[["x"]], frame.c)) == str(trained_on("blank-among-numbers.csv"))


def test_text_that_is_all_whole_numbers_is_labels_and_a_typo_among_numbers_gets_a_note():
    assert Dataset.of(pd.DataFrame({"zip": ["10001", "94110"]}), [0, 1]).X.schema.nominal == [0]
    with pytest.warns(DataWarning, match=r"row 2: '4\.\.5' is not a number"):
        Dataset.of(pd.DataFrame({"x": ["1.5", "2.5", "4..5", "6"]}), [0, 1, 0, 1])


def test_dates_as_text_and_booleans_for_digits_are_read_at_prediction(read):
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2021-01-01"])})
    assert DecisionTree().fit(days, ["a", "b"]).predict(days.astype(str)).tolist() == ["a", "b"]
    data = read("flag,c / 0,a / 1,b")
    assert fit(DecisionTree(), data).predict(pd.DataFrame({"flag": [True, False]})).tolist() == ["b", "a"]
    assert read("flag,c / TRUE,b", like=data).X[0, 0] == 1
    compact = read("day,c / 20200101,a / 20210101,b", date_format="%Y%m%d")
    assert fit(DecisionTree(), compact).predict(pd.DataFrame({"day": [20200101, 20210101]})).tolist() == ["a", "b"]


def test_a_column_that_was_empty_in_training_may_hold_anything():
    data, frame = load(CASES / "empty-train.csv"), pd.read_csv(CASES / "empty-train.csv")
    asked = load(CASES / "empty-predict.csv", like=data).X, pd.read_csv(CASES / "empty-predict.csv"), [[1, 7], [4, 8]]
    for model in (fit(DecisionTree(), data), DecisionTree().fit(frame[["x", "note"]].astype(float), frame.c)):
        assert [model.predict(X).tolist() for X in asked] == [["a", "b"]] * 3


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.array([1, None, 2], dtype="double[pyarrow]"), "b": 0.5}),
        pd.DataFrame({"a": pd.array([1, None, 2], dtype="Float64")}),
        pl.DataFrame({"a": pl.Series([1, None, 2], dtype=pl.Int128)}),
    ],
)
def test_any_kind_of_number_with_gaps_is_read(X):
    assert_array_equal(Dataset.of(X, list("abc")).X.column(0), [1, np.nan, 2])


def test_a_time_of_day_is_the_same_from_every_source(read, tmp_path):
    cells = {"t": [datetime.time(0, 30), None, datetime.time(13, 45, 10)], "c": list("aba")}
    pl.DataFrame(cells).write_parquet(tmp_path / "d.parquet")
    with xlsxwriter.Workbook(tmp_path / "d.xlsx", {"default_date_format": "hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        for at, name in enumerate(cells):
            sheet.write_column(0, at, [name, *cells[name]])
    frames = [Dataset.of(make({"t": cells["t"]}), cells["c"]) for make in (pd.DataFrame, pl.DataFrame, pa.table)]
    for data in (
        *frames,
        load(tmp_path / "d.parquet"),
        load(tmp_path / "d.xlsx"),
        read("t,c / 00:30:00,a / ,b / 1:45:10 PM,a"),
    ):
        assert_array_equal(data.X.column(0), [1_800_000, np.nan, 49_510_000])
        assert data.X.schema.columns[0].spell(49_510_000) == "13:45:10"


def test_classes_that_are_bytes_are_saved(tmp_path):
    save_model(DecisionTree().fit(column(1, 2), [b"a", b"\xff"]), tmp_path / "m")
    assert load_model(tmp_path / "m").predict(column(1, 2)).tolist() == [b"a", b"\xff"]


class UsesValues:
    def fit(self, X, y):
        self.tree = DecisionTree().fit(X.values[: len(y)], y)

    def predict(self, X):
        return self.tree.predict(X.values)


def test_a_plug_in_that_uses_values_gets_its_own_rows():
    X, y = numeric(300)
    assert Bagging(UsesValues()).fit(X, y).score(X, y) > 0.75


WORDS = st.lists(
    st.sampled_from(["Paris", "paris", "PARIS ", "Rome", "rome", "Oslo", "?", ""]), min_size=2, max_size=12
)


@given(WORDS)
def test_a_file_and_pandas_reading_of_it_give_one_table(read, words):
    text = "k,c\n" + "".join(f"{word},a\n" for word in words)
    data, frame = read(text), pd.read_csv(io.StringIO(text))
    assert Dataset.of(frame[["k"]], frame.c).X.schema == data.X.schema
    assert_array_equal(fit(DecisionTree(), data).conform(frame), data.X)
