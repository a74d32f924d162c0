import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ensemble.core.errors import InputError
from ensemble.data.options import ReadOptions
from ensemble.data.schema import Schema
from ensemble.readers import arff, load, load_test, read_batches, regular, source

TRAIN = "x,code,c / 1.5,007,a / 2,7,b / 3,A1,a"
PLAIN = ReadOptions()


@pytest.fixture(params=["small", "as if large"])
def file(request, tmp_path, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr(regular, "POLARS_FROM", 0)

    def file(text, name="test.csv"):
        content = text if isinstance(text, bytes) else text.replace(" / ", "\n").encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return file


@pytest.fixture
def train(file):
    return load(file(TRAIN, "train.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "c,extra,code,x / b,?,7,4 / a,u,007,5",
        "X;Code;C / 4,0;7;b / 5,0;007;a",
        "4,7,b / 5,007,a",
        "@relation r / @attribute code {7,007} / @attribute x real / @attribute c {b,a} / @data / 7,4,b / 007,5,a",
        "@relation r / @attribute code real / @attribute x real / @attribute c {b,a} / @data / 7,4,b / 007,5,a",
    ],
)
def test_columns_and_labels_are_matched_by_name_and_spelling(file, train, text):
    test, unseen = load_test(file(text), train, PLAIN)
    assert (test.X.schema, test.y.codes.tolist(), unseen) == (train.X.schema, [1, 0], {})
    assert_array_equal(test.X, [[4, 1], [5, 0]])


def test_new_labels_are_missing_and_new_classes_come_last(file, train):
    test, unseen = load_test(file("x,code,c / 1,8,A / 2,8,b / 3,,"), train, PLAIN)
    assert (unseen, test.y.classes.tolist(), test.y.codes.tolist()) == ({"code": 2}, ["a", "b", "A"], [2, 1, -1])
    assert np.isnan(test.X.column(1)).all()


@pytest.mark.parametrize("text", ["code,x / 7,1", "1,7"])
def test_without_a_class_column_every_class_is_unknown(file, train, text):
    test = load(file(text), like=train)
    assert (test.y.codes.tolist(), test.y.classes.tolist(), test.X[0].tolist()) == ([-1], ["a", "b"], [1, 1])


def test_whole_numbers_match_with_or_without_a_point(file):
    train = load(file("x,c / 1,0 / 2,1", "train.csv"))
    assert load(file("x,c / 1,1.0 / 2,NA"), like=train).y.codes.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,c / 1,a", r"test\.csv: .*needs the column 'code'"),
        ("x,code / 1,7 / one,7", r"test\.csv:3: Column 'x': 'one' is not a number"),
        ("x,code,x / 1,7,2", "Two columns are called 'x'"),
    ],
)
def test_a_file_that_does_not_fit_the_schema_is_refused(file, train, text, message):
    with pytest.raises(InputError, match=message):
        load(file(text), like=train)


def test_training_settles_dates_that_are_ambiguous_later(file):
    train = load(file("day,c / 13/01/1970,a", "train.csv"))
    for day in ("02/01/1970", "1970-01-02"):
        assert load(file(f"day,c / {day},a"), like=train).X[0, 0] == 86_400_000
    with pytest.raises(InputError, match=r":3: .*not a date of the form %d/%m/%Y"):
        load(file("day,c / 01/02/1970,a / 01/13/1970,a"), like=train)


def test_options_saved_in_training_give_way_to_another_dialect(file):
    saved = {"separator": ";", "decimal": ",", "encoding": "cp1252", "ignore": "id", "weight": "w", "sheet": "S"}
    train = load(file("id;x;k;w;c\n1;1,5;é;2;a\n".encode("cp1252"), "train.csv"), **saved)
    for number in (2.5, 1.234):
        (batch,) = read_batches(file(f"k,x / é,{number}"), train.X.schema, ReadOptions(**saved), target="c")
        assert_array_equal(batch.X, [[number, 0]])


def test_columns_without_names_are_matched_by_position(file):
    (batch,) = read_batches(file("id,p,q,c / 7,1,2,a"), Schema.numeric(2), PLAIN, target="c", keep=["id"])
    assert_array_equal(batch.X, [[1, 2]])


@pytest.mark.parametrize(
    ("name", "encoding"), [("d.csv", "utf-8"), ("d.csv", "utf-16"), ("d.csv.gz", "utf-8"), ("d.arff", "utf-8")]
)
def test_batches_keep_every_row_in_order(file, train, monkeypatch, name, encoding):
    monkeypatch.setattr(source, "CHUNK_BYTES", 256)
    is_arff = name == "d.arff"
    ids = [f"é\n{row}" if row % 7 == 6 and not is_arff else f"{row:04}" for row in range(300)]
    header = (
        "@relation r\n@attribute id real\n@attribute x real\n@attribute code string\n@data" if is_arff else "id,x,code"
    )
    lines = [header, *(f'"{id_}",{row},{7 + row % 2}' for row, id_ in enumerate(ids))]

    def batches():
        path = file("\r\n".join(lines).encode(encoding), name)
        return list(read_batches(path, train.X.schema, PLAIN, target="c", keep=["id"]))

    found = batches()
    assert max(len(batch.X) for batch in found) < 50
    assert [id_ for batch in found for id_ in batch.kept["id"]] == ids
    assert_array_equal(np.concatenate([batch.X.column(0) for batch in found]), range(300))
    assert sum(batch.unseen.get("code", 0) for batch in found) == 150
    lines.append("1,oops,7")
    with pytest.raises(InputError, match=f":{len(' '.join(lines).splitlines()) + 301}: Column 'x'"):
        batches()


@pytest.mark.parametrize(("text", "n_rows"), [("x,code / 1,7 / , / 2,7", 3), ("x,code\n", 0)])
def test_a_row_of_empty_cells_is_predicted_and_no_rows_give_an_empty_batch(file, train, text, n_rows):
    assert [len(batch.X) for batch in read_batches(file(text), train.X.schema, PLAIN, target="c")] == [n_rows]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_may_show_only_in_a_late_batch(file, train, monkeypatch, encoding):
    monkeypatch.setattr(source, "CHUNK_BYTES", 256)
    path = file(("x,code\n" + "1,7\n" * 200 + "1,é\n").encode(encoding))
    *_, last = read_batches(path, train.X.schema, PLAIN, target="c", keep=["code"])
    assert last.kept["code"][-1] == "é"


def test_sparse_rows_come_in_batches_of_bounded_size(file, train, monkeypatch):
    monkeypatch.setattr(arff, "BLOCK_CELLS", 4)
    text = "@relation r / @attribute x real / @attribute code {7} / @data / {0 1} / {} / {0 3} / {0 4} / {0 5}"
    batches = read_batches(file(text), train.X.schema, PLAIN, target="c")
    assert [batch.X.column(0).tolist() for batch in batches] == [[1, 0], [3, 4], [5]]


@pytest.mark.parametrize("text", ["1,5,6", "5,6"])
def test_a_file_without_a_header_may_have_its_class_first_as_in_training(file, text):
    train = load(file("0,7,8 / 1,9,3", "train.csv"), target="column1")
    assert_array_equal(load(file(text), like=train).X, [[5, 6]])
