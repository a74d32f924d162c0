import datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from ensemble.core.errors import InputError
from ensemble.data.options import ReadOptions
from ensemble.readers import load, parquet, read_batches

ROWS = [
    ["x", "code", "day", "flag", "c"],
    [1e-12, "007", datetime.date(1970, 1, 2), True, 10],
    [None, "7", None, False, 9],
    [0.123456789012345, None, datetime.date(1970, 1, 3), True, 10],
]


def workbook(path, top=0, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(top + at, top, row)
    return path


def parquet_file(path):
    pl.DataFrame(ROWS[1:], ROWS[0], orient="row").write_parquet(path)
    return path


WRITERS = {
    "parquet": parquet_file,
    "xlsx": lambda path: workbook(path, Data=ROWS),
    "untidy.xlsx": lambda path: workbook(path, top=2, Notes=[["Read me"]], Data=[["Title"], [], *ROWS]),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_typed_cells_are_read_exactly(tmp_path, suffix):
    data = load(WRITERS[suffix](tmp_path / f"d.{suffix}"))
    assert [column.kind for column in data.X.schema.columns] == ["numeric", "nominal", "date", "nominal"]
    assert (data.X.schema.columns[1].labels, data.y.classes.tolist()) == (("007", "7"), ["9", "10"])
    expected = [[1e-12, 0, 86_400_000, 1], [np.nan, 1, np.nan, 0], [0.123456789012345, np.nan, 172_800_000, 1]]
    assert_array_equal(data.X, expected)
    (tmp_path / "test.csv").write_text("x,code,day,flag\n1,7,1970-01-02,TRUE\n")
    assert_array_equal(load(tmp_path / "test.csv", like=data).X, [[1, 1, 86_400_000, 1]])


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_cut_off_is_refused(tmp_path, suffix):
    path = WRITERS[suffix](tmp_path / f"d.{suffix}")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="not a readable"):
        load(path)


def test_among_several_tables_the_sheet_must_be_named(tmp_path):
    path = workbook(tmp_path / "d.xlsx", Old=ROWS, New=ROWS[:3])
    assert len(load(path, sheet="New")) == 2
    with pytest.raises(InputError, match=r"'Old', 'New'\. Choose one with `sheet`"):
        load(path)
    with pytest.raises(InputError, match="Did you mean 'New'"):
        load(path, sheet="Neww")


def test_an_odd_cell_is_located_by_its_row_in_the_sheet(tmp_path):
    path = workbook(tmp_path / "d.xlsx", top=2, Data=[["x", "c"], [1.5, "a"], [2, "b"], ["oops", "a"]])
    with pytest.raises(InputError, match=r"d\.xlsx:6: Column 'x'"):
        load(path)


def test_parquet_is_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 10)
    data = load(path := parquet_file(tmp_path / "d.parquet"))
    batches = list(read_batches(path, data.X.schema, ReadOptions(), target="c", keep=["c"]))
    assert [batch.kept["c"] for batch in batches] == [["10", "9"], ["10"]]
    assert_array_equal(np.vstack([batch.X for batch in batches]), data.X)


def test_a_nested_parquet_column_must_be_ignored(tmp_path):
    pl.DataFrame({"tags": [[1], [2]], "x": [1, 2], "c": ["a", "b"]}).write_parquet(path := tmp_path / "d.parquet")
    assert load(path, ignore="tags").X.schema.names == ("x",)
    with pytest.raises(InputError, match=r"'tags' holds List.*`ignore`"):
        load(path)
