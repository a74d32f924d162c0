"""Files as other programs and other countries write them."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ensemble import Dataset, DataWarning, InputError, load
from ensemble.readers import regular
from tests.support.examples import CASES

pytestmark = pytest.mark.usefixtures("no_notes")
NAN = np.nan
TOWNS = {
    "cp1250": ["Łódź", "Kraków", "Gdańsk", "Świętochłowice", "Białystok"],
    "cp1251": ["Москва", "Новосибирск", "Екатеринбург", "Казань"],
    "cp1252": ["Zürich", "São Paulo", "Málaga", "Besançon"],
    "gbk": ["北京市", "上海市", "广州市", "深圳市", "重庆市"],
    "shift_jis": ["東京都", "さいたま市", "大阪府", "つくば市", "ニセコ町"],
}


def moment(*parts):
    return datetime.datetime(*parts, tzinfo=datetime.UTC).timestamp() * 1000


@pytest.fixture(params=["small", "as if large"])
def write(request, folder, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr(regular, "POLARS_FROM", 0)

    def write(text, encoding="utf-8", name="f.csv"):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.replace(" / ", "\n").encode(encoding))
        return folder / name

    return write


@pytest.mark.parametrize("encoding", TOWNS)
def test_legacy_encodings_are_read_and_named(write, command, encoding):
    towns = TOWNS[encoding] * 2
    path = write("x,town\n" + "".join(f"{at}.5,{town}\n" for at, town in enumerate(towns)), encoding)
    assert load(path).y.tolist() == towns
    assert ("Read as" in command("show", path).out, "Read as" in command("show", "sample:iris").out) == (True, False)


@pytest.mark.parametrize("encoding", ["gbk", "iso2022_jp", "utf-16-le"])
def test_a_given_encoding_holds_for_test_files_and_files_to_predict(write, command, encoding):
    path = write("k,c / 女,a / 一,b", encoding)
    train = load(path, encoding=encoding)
    assert_array_equal(load(path, like=train, encoding=encoding).X, train.X)
    command("train", path, "--encoding", encoding, "--model", "stump", "--out", "m")
    for given in ([], ["--encoding", encoding]):
        assert command("predict", "m", path, *given).out.split()[1:] == ["a,1.0,0.0", "b,0.0,1.0"]


def test_any_given_option_holds_and_those_of_training_carry_over(write):
    train = load(write("x,c / 1.5,a / -999,b"), missing="-999")
    assert_array_equal(
        load(write('x;c / 1.234;a / -999;b / "2,5";a'), like=train, decimal=",").X.column(0), [1234, NAN, 2.5]
    )
    with pytest.raises(InputError, match="needs the column 'x'"):
        load(write("x,c / 1,a"), like=train, separator=";", header=True)


@pytest.mark.parametrize("form", ["£{}", "£{}.25", "¥{}", "{} °C"])
def test_signs_beside_numbers_do_not_pass_for_letters_of_another_encoding(write, form):
    text = "Price (£),c\n" + "".join(f"{form.format(n * n)},a\n" for n in range(20))
    assert load(write(text, "cp1252")).X.schema == load(write(text)).X.schema


@pytest.mark.parametrize(("encoding", "given"), [("cp1252", None), ("cp1250", "cp1250")])
def test_the_training_file_settles_what_a_few_letters_cannot(write, encoding, given):
    labels = ("à", "è") if given is None else ("ć", "č")
    train = load(write("k,c / {},a / {},b".format(*labels), given or "utf-8"), encoding=given)
    assert_array_equal(load(write("k,c / {},a / {},b".format(*labels), encoding), like=train).X, train.X)


def test_a_stray_byte_among_utf8_is_reported(write):
    with pytest.raises(InputError, match="is UTF-8 except for text such as 'caf�'"):
        load(write("x,c\n1,café\n".encode() + b"3,caf\xe9\n" + "2,thé\n".encode()))


def test_pandas_index_is_no_column(tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2.5], "c": ["a", "b"]}, index=pd.Index(["p", "q"], name="who"))
    frame.to_parquet(path := tmp_path / "d.parquet")
    assert (load(path).X.schema.names, load(path).y.name, load(path, use="who").X.schema.names) == (
        ("x",),
        "c",
        ("who", "x"),
    )


@pytest.mark.parametrize("frequency", ["D", "W", "W-WED", "M", "Q", "Q-MAR", "Y", "Y-JUN", "h", "us"])
def test_a_period_is_its_start(tmp_path, frequency):
    frame = pd.DataFrame({"p": pd.PeriodIndex(["2020-05-17", None, "1961-12-01"], freq=frequency), "c": list("aba")})
    frame.to_parquet(path := tmp_path / "d.parquet")
    expected = Dataset.of(frame.p.dt.start_time.to_frame(), frame.c).X
    assert_array_equal(load(path).X, expected)
    assert_array_equal(Dataset.of(frame[["p"]], frame.c).X, expected)


@pytest.mark.parametrize(
    ("case", "names", "X", "y"),
    [
        ("r-na.csv", ["x"], [[1], [2], [3], [4], [5], [6]], ["a", "a", None, "b", "b", None]),
        ("single-quotes.csv", ["column1", "column2"], [[0, 1], [1, 0], [0, NAN], [1, 0]], ["-1", "1", "-1", "1"]),
        ("keel.dat", ["x", "z"], [[1, 2], [8, 3]], ["p", "n"]),
        ("r-write-table.txt", ["x", "z"], [[2.5, 7], [3.5, 8], [4.5, 9]], ["a", "a", "b"]),
        ("short-header.data", ["X", "Z"], [[2.5, 7], [3.5, 8], [4.5, 9]], ["SKY", "SKY", "GRASS"]),
        (
            "tabs-and-spaces.txt",
            ["column1", "column2", "column3"],
            np.add.outer([0, 0.1, 0.2, 0.3], [1.5, 2.5, 3.5]),
            list("1122"),
        ),
        ("stray-comma.arff", ["x", "z"], [[1, 2], [3, 4]], ["a", "b"]),
        (
            "excel-dates.csv",
            ["day"],
            [[moment(*day)] for day in [(2001, 2, 3), (2002, 5, 23), (2003, 7, 26), (2004, 4, 15)]],
            list("aabb"),
        ),
    ],
)
def test_other_programs_files_are_read(write, case, names, X, y):
    data = load(path := write((CASES / case).read_bytes(), name=case))
    assert (list(data.X.schema.names), data.y.tolist()) == (names, y)
    np.testing.assert_allclose(data.X, X, rtol=1e-14)
    assert_array_equal(load(path, like=data).X, data.X)


def test_only_a_bare_na_among_quoted_labels_is_missing(write):
    data = load(write('k,region,x,c / "NA",NA,NA,"a" / NA,EU,2,"b" / "p,NA,q",NA,3,"a"'))
    assert [column.labels for column in data.X.schema.columns] == [("NA", "p,NA,q"), ("EU", "NA"), None]
    assert_array_equal(data.X, [[0, 1, NAN], [NAN, 0, 2], [1, 1, 3]])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('"k" "x" "c" / "1" "u" 1 "p" / "2" NA 2 "q"', ("u",)),
        ('"k","c" / ' + 'NA,"a" / ' * 120 + '"u","b"', ("u",)),
        ('k,c / "Asia, Pacific",a / NA,b', ("Asia, Pacific", "NA")),
        ("k,c / 'Heroes',a / " + "Low,b / " * 5 + "Low,a", ("'Heroes'", "Low")),
        ("k,c / 'Rome, Lazio',a / " + "Oslo,b / " * 5 + "Oslo,a", ("Oslo", "Rome, Lazio")),
    ],
)
def test_quotes_show_what_is_a_label(write, text, labels):
    assert load(write(text)).X.schema.columns[0].labels == labels


def test_a_label_that_the_model_knows_is_never_a_gap(write):
    assert load(write('"k","c" / "EU","a" / NA,"b"'), like=load(write("k,c / EU,a / NA,b", name="t.csv"))).X[1, 0] == 1


def test_a_header_that_may_lack_its_last_name_is_refused(write):
    with pytest.raises(InputError, match="The row has 4 cells"):
        load(write("city,age,income / Paris,31,2000,0 / Rome,40,3000,1 / Paris,22,1500,0 / Oslo,50,100,1"))


@pytest.mark.parametrize(
    ("case", "message"),
    [("svmlight.txt", "looks like LIBSVM"), ("counts-line.dat", "`skip`"), ("two-headers.csv", "`skip` 1")],
)
def test_what_cannot_be_read_is_refused_with_the_cure(command, folder, case, message):
    assert message in command("train", CASES / case, "--out", "m", status=2).err
    assert not (folder / "m").exists()


def test_skip_passes_over_lines_in_training_and_a_later_file_may_lack_them(write, command):
    assert load(CASES / "counts-line.dat", skip=1).X.shape == (4, 2)
    command("train", CASES / "two-headers.csv", "--skip", 1, "--model", "stump", "--out", "m")
    for path in (CASES / "two-headers.csv", write("LIMIT,AGE / 200,24 / 120,26 / 900,34 / 500,37")):
        assert [line[0] for line in command("predict", "m", path).out.split()[1:]] == list("1100")


def test_a_file_with_no_inputs_is_read_only_when_asked(write):
    with pytest.raises(InputError, match="no input column"):
        load(write("c / a / b"))
    assert load(write("c / a / b"), target="c").X.shape == (2, 0)


def test_a_first_row_that_may_number_the_columns_gets_a_note():
    with pytest.warns(DataWarning, match="`header`"):
        load(CASES / "numbered-header.csv")
    assert [len(load(CASES / "numbered-header.csv", header=header)) for header in (True, False)] == [4, 5]


IN_19_YEARS = datetime.date.today().year + 19


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("dd/MM/yy", f"01/02/{IN_19_YEARS % 100:02}", moment(IN_19_YEARS, 2, 1)),
        ("dd/MM/yy", f"01/02/{(IN_19_YEARS + 2) % 100:02}", moment(IN_19_YEARS - 98, 2, 1)),
        ("dd/MM/yy", "01/02/1903", moment(1903, 2, 1)),
        ("HH:mm", "01:30", 5_400_000),
        ("ss.S", "01.5", 1005),
        ("d MMM yyyy", "3 January 2001", moment(2001, 1, 3)),
        ("d MMMM yyyy", "3 feb 2001", moment(2001, 2, 3)),
        ("yyyy-MM-dd HH:mm z", "2001-07-01 12:00 PDT", moment(2001, 7, 1, 19)),
        ("yyyy-MM-dd kk:mm Z", "2001-07-01 24:00 GMT+5:30", moment(2001, 6, 30, 18, 30)),
        ("yyyy DDD", "2004 061", moment(2004, 3, 1)),
    ],
)
def test_arff_dates_are_read_as_java_reads_them(write, pattern, text, expected):
    arff = f'@relation r / @attribute t date "{pattern}" / @attribute c {{a}} / @data / "{text}",a'
    assert load(write(arff)).X[0, 0] == expected


def test_the_commands_say_what_they_left_out(write, command):
    path = write("Visits in May / ,x,c / ,[kg], / 0,1.5,a / 1,2.5,b / 2,3.5,a / Total,7.5,")
    printed = command("train", path, "--out", "m", "--model", "stump").out
    for part in (
        "'Visits in May'",
        "the units in line 3",
        "the row numbers or names in 'column1'",
        "begins with 'Total'",
    ):
        assert part in printed
    assert "'Visits in May'" in command("predict", "m", write("Visits in May /  / x,z / 1,2")).err
