"""Columns and rows that mislead a model are left out, or get a note."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from ensemble import Dataset, DataWarning, DecisionStump, DecisionTree, cross_validate, load, run_experiment
from ensemble.data.samples import SAMPLES
from tests.support.examples import CASES

pytestmark = pytest.mark.usefixtures("no_notes")


def saved(frame, path):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, name in enumerate(frame):
                sheet.write_column(0, at, [name, *frame[name].tolist()])
    else:
        (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("name", ["Id", "customer_id", "PassengerId", "Row Number"])
def test_an_identifier_is_left_out_unless_it_is_used(command, folder, suffix, name):
    path = saved(pd.read_csv(CASES / "sorted-with-id.csv").rename(columns={"Id": name}), folder / f"i.{suffix}")
    assert cross_validate(DecisionTree(), load(path)).accuracy < 0.6
    assert cross_validate(DecisionTree(), load(path, use=name)).accuracy > 0.99
    assert f"Left out the identifier {name!r}; `use` keeps it" in command("show", path).out
    assert "2 input columns" in command("show", path, "--use", name).out


@pytest.mark.parametrize(
    ("name", "cells"), [("n", range(200)), ("name", [f"p{n}" for n in range(200)]), ("id", np.arange(200) % 70)]
)
def test_one_sign_of_an_identifier_gives_a_note(tmp_path, name, cells):
    frame = pd.read_csv(CASES / "sorted-with-id.csv").assign(Id=cells).rename(columns={"Id": name})
    with pytest.warns(DataWarning) as caught:
        assert load(saved(frame, tmp_path / "d.csv")).X.schema.names == (name, "x")
    assert any(f"'{name}' looks like an identifier" in str(warning.message) for warning in caught)


def test_a_frame_keeps_its_identifier_with_a_note():
    frame = pd.read_csv(CASES / "sorted-with-id.csv")
    with pytest.warns(DataWarning, match="'Id' looks like an identifier"):
        DecisionTree().fit(frame[["Id", "x"]], frame.c)


@pytest.mark.parametrize(
    ("case", "note"),
    [
        ("copies.csv", "16 of the 24 rows repeat others"),
        ("leak.csv", "'outcome' alone gives the class"),
        ("rare-class.csv", "fewer rows than the 2 folds in the class 'c'"),
    ],
)
def test_the_same_note_reaches_python_and_the_commands(command, folder, case, note):
    frame, config = (
        pd.read_csv(CASES / case),
        {"datasets": [str(CASES / case)], "models": ["stump"], "evaluation": {"folds": 2}},
    )
    with pytest.warns(DataWarning, match=note):
        cross_validate(DecisionStump(), Dataset.of(frame.drop(columns="c"), frame.c), folds=2)
    with pytest.warns(DataWarning, match=note):
        run_experiment(config)
    assert command("evaluate", CASES / case, "--folds", 2, "--model", "stump").err.count(note) == 1
    (folder / "c.yaml").write_text(str(config))
    assert note in command("run", "c.yaml").err
    assert note in (folder / "results/c/report.html").read_text().replace("&#39;", "'")


def test_a_threshold_or_a_gap_that_gives_the_class_gets_a_note():
    X = np.random.default_rng(0).normal(size=(300, 3))
    for leak in (X[:, 0] * 10, np.where(X[:, 0] > 0, X[:, 0], np.nan)):
        with pytest.warns(DataWarning, match="'x2' alone gives the class"):
            cross_validate(DecisionStump(), Dataset.of(np.c_[X[:, 1:], leak], X[:, 0] > 0))


def test_coarse_columns_repeat_by_nature():
    random = np.random.default_rng(0)
    X = random.integers(0, 3, (500, 3))
    assert cross_validate(DecisionStump(), Dataset.of(X, X.sum(axis=1) > 3)).accuracy > 0.5


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_get_no_notes(name):
    assert load(f"sample:{name}").remarks == ()


def test_the_reference_sets_get_no_notes(shared):
    patterns = ("uci/*.arff", "suite/classification/*", "large/*.gz", "horse-colic/*.txt")
    remarks = [load(path).remarks for pattern in patterns for path in (shared / "data").glob(pattern)]
    assert (len(remarks) > 30, set(remarks)) == (True, {()})
