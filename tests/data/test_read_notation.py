"""A number must mean the same in training and in prediction, and all through a file."""

from pathlib import Path

import polars as pl
import pytest

from ensemble import DecisionStump, InputError, load, load_model, save_model
from ensemble.data.options import ReadOptions
from ensemble.readers import read_batches, source

pytestmark = pytest.mark.usefixtures("folder")


def written(text):
    Path("f.csv").write_text(text)
    return "f.csv"


def first_column(text, trained_on):
    data = load(written(trained_on))
    save_model(DecisionStump().fit(data.X, data.y), "m")
    batches = read_batches(written(text), load_model("m").schema_, ReadOptions(), target="c")
    return [cell for batch in batches for cell in batch.X.column(0)]


def test_a_model_remembers_the_decimal_mark():
    assert first_column("x;y\n12.000;2\n850;1\n", trained_on="x;y;c\n12.000;1,5;a\n850;2;b\n") == [12_000, 850]


def test_one_batch_cannot_change_the_mark(monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 2000)
    with pytest.raises(InputError, match="Give `decimal`"):
        first_column("x;y\n" + "12.000;1\n" * 500 + "850,5;1\n12.000;1\n", trained_on="x,y,c\n1.5,1,a\n2,1,b\n")


def test_a_point_before_three_digits_is_ambiguous_among_semicolons():
    with pytest.raises(InputError, match=r"f.csv:3: Column 'x': The mark in '1\.200'"):
        load(written("x;c\n850;a\n1.200;b\n"))
    assert load("f.csv", decimal=",").X.column(0).tolist() == [850, 1200]


@pytest.mark.parametrize(
    ("trained", "cell", "value"),
    [("kg", "3", 3), ("kg", "3 kg", 3), ("%", "0.5", 0.5), ("kg", "500 g", None), ("%", "10", None)],
)
def test_a_model_remembers_the_unit(trained, cell, value):
    files = f"x,y\n{cell},1\n", f"x,y,c\n5 {trained},1,a\n95 {trained},1,b\n"
    if value is None:
        with pytest.raises(InputError, match=f"It was in '{trained}' in training"):
            first_column(*files)
    else:
        assert first_column(*files) == [value]


def test_an_unclear_century_is_refused():
    with pytest.raises(InputError, match="century of"):
        load(written("born,c\n15.03.45,a\n15.03.99,b\n"))


def test_a_company_called_total_is_a_row():
    assert len(load(written("name,x,c\nShell,1,a\nBP,2,b\nEni,5,b\nTotal,3,a\n"))) == 4


def test_a_workbook_of_text_with_both_marks_is_not_guessed_at():
    pl.DataFrame({"x": ["2.850", "5.200"], "y": ["1,5", "2,5"], "c": ["a", "b"]}).write_excel("f.xlsx")
    with pytest.raises(InputError, match="Give `decimal`"):
        load("f.xlsx")
    assert load("f.xlsx", decimal=",").X.column(0).tolist() == [2850, 5200]
