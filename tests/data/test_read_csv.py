import csv
import gzip
import io
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ensemble.core.errors import InputError
from ensemble.readers import load, regular

CLEAN = "x,town,c\n1.5,Zürich,a\n-2,São Paulo,b\n1300.25,Zürich,a\n"
DAY = 86_400_000


@pytest.fixture(params=["small", "as if large"])
def read(request, tmp_path, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr(regular, "POLARS_FROM", 0)

    def read(text, **options):
        (tmp_path / "d.csv").write_bytes(text if isinstance(text, bytes) else text.replace(" / ", "\n").encode())
        return load(tmp_path / "d.csv", **options)

    return read


def column_file(cells):
    return "x;c\n" + "".join(f"{cell};a\n" for cell in cells)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ",").replace("1300", "1.300"), id="thousands"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param("sep=|\n" + CLEAN.replace(",", "|"), id="sep line"),
        *(pytest.param(CLEAN.encode(name), id=name) for name in ("utf-8-sig", "utf-16", "cp1252")),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param("Towns\n\n" + CLEAN, id="title"),
        pytest.param("Towns,,\nExported,2024-01-01,\n,,\n" + CLEAN, id="padded title"),
        pytest.param(CLEAN.replace("b\n", "b\n\n,,\n  \n") + ",,\n", id="empty rows"),
        pytest.param(CLEAN.replace(",", " , "), id="padded cells"),
        pytest.param(CLEAN.replace("Zürich", ' "Zürich" '), id="padded quotes"),
        pytest.param(CLEAN.replace("Zürich", '"Zürich"').replace("1.5", '"1.5"'), id="quotes"),
        pytest.param(CLEAN.replace("\n", ",\n"), id="trailing separator"),
        pytest.param(CLEAN.replace("c\n", "c\n[kg],,\n"), id="units"),
        pytest.param(CLEAN + "Total,,\n", id="total"),
        pytest.param("\n".join(f"{n or ''},{line}" for n, line in enumerate(CLEAN.splitlines())), id="row numbers"),
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_clean_table(read, content):
    data = read(content)
    assert [(column.name, column.labels) for column in data.X.schema.columns] == [
        ("x", None),
        ("town", ("São Paulo", "Zürich")),
    ]
    assert_array_equal(data.X, [[1.5, 1], [-2, 0], [1300.25, 1]])
    assert (data.y.name, data.y.tolist()) == ("c", ["a", "b", "a"])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["it's", "ok"], ("it's", "ok")),
        (["NA", "None", "EU", "", "?"], ("EU", "NA", "None")),
        (["\u00e9", "e\u0301"], ("\u00e9",)),
        (["007", "7", "12"], ("007", "7", "12")),
        (["=1+1", "<script>", "-1"], ("-1", "<script>", "=1+1")),
        (['5" nail', '6" nail'], ('5" nail', '6" nail')),
        (['"two\nlines"', '"a;b"', '"say ""hi"""'], ("a;b", 'say "hi"', "two\nlines")),
        (["1", "2", "3+"] * 3, ("1", "2", "3+")),
    ],
)
def test_labels_keep_their_spelling(read, cells, labels):
    assert read(column_file(cells)).X.schema.columns[0].labels == labels


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "NA", "", "?", "#DIV/0!", "null"], [1] + [np.nan] * 5),
        (["1,234.5", "(2)", "3-", "−4", "1 000"], [1234.5, -2, -3, -4, 1000]),
        (["$1.50", "-$2"], [1.5, -2]),
        (["50%", "12.5 %"], [0.5, 0.125]),
        (["3 kg", "4.5 kg"], [3, 4.5]),
        (["1e308", "-inf", "1700000001"], [1e308, -np.inf, 1700000001]),
        (["1970-01-02", "NA", "1970-01-02T01:00:00+01:00"], [DAY, np.nan, DAY]),
        (["02/01/1970", "13/01/1970"], [DAY, 12 * DAY]),
        (["1/2/1970 0:00", "1/13/1970 12:00"], [DAY, 12.5 * DAY]),
        (["02.01.1970"], [DAY]),
        (["Jan 2, 1970"], [DAY]),
    ],
)
def test_numbers_and_dates_as_people_write_them(read, cells, numbers):
    assert_array_equal(read(column_file(cells)).X.column(0), numbers)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,c / 1,a / 2.5,b / 3,a / 4..5,b / 6,a", r":5: Column 'x': '4\.\.5' is not a number"),
        (column_file(["3 kg", "4 kg", "5 lb"]), ":4: Column 'x': '5 lb'"),
        (column_file(["2024-01-30", "2024-02-30", "2024-03-30"]), ":3: .* is not a date"),
        (column_file(["01/02/2024", "03/04/2024"]), ":2: .*`date_format`"),
        (column_file(["1,234", "5"]), ":2: .*`decimal`"),
        ("x,c / 1,0.31 / 2,2.7 / 3,1.44", ":2: .*looks continuous"),
        ("x,y,c / 1,2,a / 3,4 / 5,6,b", ":3: The row has 2 cells"),
        ("x,y,c / 1,2,a / 3,4,b,9 / 5,6,b", ":3: The row has 4 cells"),
        ("x,y,c / 1,2,a,9 / 3,4,b / 5,6,b", ":2: The row has 4 cells"),
        ("x,y,c / 1,2,a / 3,4,b,9 / 5,6", ":3: The row has 4 cells"),
        ("x,c / 1,a,b / 2,b,a", ":2: The row has 3 cells"),
        ("x,y,c / 1,2,a / 3,4,b / 5", ":4: The row has 1 cell"),
        ('x,c / 1,a / 2,"b / 3,a', ":3: A quote is never closed"),
        ('x,c / 1,"a / 2,"b" / 3,a', ":2: A quote is left open"),
        ("x,x,c / 1,2,a", ": Two columns are called 'x'"),
        ("0,1,2,3 / 5.5,6,7,1 / 8,9,1,0", ":1: .*`header`"),
        ("unknown,2,3,a / 1,2,3,a", ":1: .*`header`"),
        ("x,c / 1,a\0", ":2: There is a NUL"),
        ("", ": The file is empty"),
        ('{"x": 1, "c": "a"}', ": This looks like JSON"),
        (gzip.compress(CLEAN.encode())[:-9], ": The compressed file is damaged"),
    ],
)
def test_a_faulty_or_ambiguous_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=rf"d\.csv{message}"):
        read(text)


def test_faults_far_down_a_file_are_found(read):
    top = "x,y,c\n" + "1,2,a\n" * 500
    for row in ("1,2", "1,2,a,b", "1,two,a", '1,2,"a', '1,2,"a"b"'):
        with pytest.raises(InputError, match=r"d\.csv:502: "):
            read(f"{top}{row}\n1,2,b\n")
    assert_array_equal(read(f"{top}NA, 3 ,\n").X[-1], [np.nan, 3])


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        (["0", "1"], ["0", "1"], [0, 1]),
        (["10", "9", "-1", "NA", "9.0"], ["-1", "9", "10"], [2, 1, 0, -1, 1]),
        (["b", "NA", ""], ["NA", "b"], [1, 0, -1]),
    ],
)
def test_classes_are_sorted_labels(read, cells, classes, codes):
    y = read("x,c\n" + "".join(f"1,{cell}\n" for cell in cells)).y
    assert (y.classes.tolist(), y.codes.tolist()) == (classes, codes)


@pytest.mark.parametrize(
    ("text", "n_rows"),
    [
        ("1,2,a / 3,4,b", 2),
        ("1 2  a / 3 4  b", 2),
        ("p,q,a / p,r,b / s,q,a", 3),
        ("k,c / p,a / q,c", 2),
        ("0,1,target / 0.5,0.2,a / 0.1,0.3,b", 2),
        ("x,2020,c / 1,2,a", 1),
        ("1,,,a / p,q,r,b / p,q,r,a", 3),
        ("x^2,c / 1,a", 1),
        ("x,c", 0),
    ],
)
def test_no_row_is_lost_to_the_header_nor_the_header_taken_for_a_row(read, text, n_rows):
    assert len(read(text)) == n_rows


def test_options_settle_what_the_file_leaves_open(read):
    text = "id,c,zip,x,w / 1,a,10,-999,2 / 2,b,9,1.5,0.5 / 3,b,unknown,-999.0,1"
    data = read(text, target="c", ignore="id", nominal=["zip"], weight="w", missing=["-999", "unknown"])
    assert (data.X.schema.names, data.X.schema.columns[0].labels) == (("zip", "x"), ("9", "10"))
    assert_array_equal(data.X, [[1, np.nan], [0, 1.5], [np.nan, np.nan]])
    assert data.weights.tolist() == [2, 0.5, 1]
    assert read(column_file(["1,234"]), decimal=",").X[0, 0] == 1.234
    assert read(column_file(["1.234"]), decimal=",").X[0, 0] == 1234
    assert read(column_file(["02/01/1970"]), date_format="%d/%m/%Y").X[0, 0] == DAY
    assert read(column_file(["19700102"]), date_format="%Y%m%d").X[0, 0] == DAY
    assert read("x:c\n1:да\n".encode("cp1251"), encoding="cp1251", separator=":").y.tolist() == ["да"]
    assert (len(read("1,2 / 3,4", header=True)), len(read("k,c / p,a", header=False))) == (1, 2)
    assert read("x,c / 1,0.5 / 2,1.5", nominal="c").y.tolist() == ["0.5", "1.5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "twon"}, "`target` names 'twon'.*Did you mean 'town'"),
        ({"ignore": "twon"}, "`ignore` names"),
        ({"weight": "x"}, ":3: Column 'x': A weight must be"),
        ({"target": "c", "ignore": "c"}, "cannot be ignored"),
        ({"encoding": "klingon"}, "not an `encoding`"),
        ({"encoding": "ascii"}, ":2: This is not ascii"),
        ({"separator": "::"}, "one character"),
        ({"header": "no"}, "header must be true or false"),
        ({"traget": "c"}, "Did you mean 'target'"),
    ],
)
def test_a_wrong_option_is_refused_by_name(read, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


def test_a_missing_or_unreadable_file_is_an_input_error(read, tmp_path):
    read(CLEAN)
    with pytest.raises(InputError, match=r"dd\.csv: No such file\. Did you mean 'd\.csv'"):
        load(tmp_path / "dd.csv")
    with pytest.raises(InputError, match="Cannot read"):
        load(tmp_path)


def test_horse_colic_has_no_header(shared):
    train = load(shared / "data/horse-colic/horseColicTraining2.txt")
    test = load(shared / "data/horse-colic/horseColicTest2.txt", like=train)
    assert (train.X.shape, test.X.shape, len(test.y.classes)) == ((299, 21), (67, 21), 2)
    assert test.y.codes.min() == 0


def test_adult(shared):
    data = load(shared / "data/large/adult.csv.gz")
    assert (data.name, data.X.shape, len(data.X.schema.nominal)) == ("adult", (48_842, 14), 8)
    assert np.bincount(data.y.codes).tolist() == [37_155, 11_687]
    assert np.isnan(data.X).any(axis=1).sum() == 3_620


LABELS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=5).map(
    lambda text: unicodedata.normalize("NFC", f"k{text}k")
)


@given(
    rows=st.lists(st.tuples(st.floats(), st.none() | LABELS, LABELS), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_table_reads_back_equal(read, rows, separator, quoting):
    text = io.StringIO()
    written = [("x", "k", "c"), *((x if x == x else None, k, c) for x, k, c in rows)]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(written)
    data = read(text.getvalue().encode())
    labels = data.X.schema.columns[1].labels
    assert_array_equal(data.X.column(0), [x for x, _, _ in rows])
    assert [labels[int(code)] if code == code else None for code in data.X.column(1)] == [k for _, k, _ in rows]
    assert data.y.tolist() == [c for _, _, c in rows]
