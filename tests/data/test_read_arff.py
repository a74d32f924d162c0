import gzip
import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ensemble.core.errors import InputError
from ensemble.readers import load, regular

H = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n"
RICH = """% A comment
@RELATION 'all of it'
@attribute x integer [0,9]
@attribute 'a k' {'a a',é,'it\\'s'} {2}
@attribute when date "dd/MM/yyyy HH:mm"
@attribute note string
@attribute c{a,b}
@data
1,'a a',"02/01/1970 00:00",'?',a
?,é,?,"two\\nlines",b,{3} % note
{0 2.5, 1 'it\\'s', 4 b}
"""
UCI = """breast-cancer colic credit-g diabetes glass hypothyroid ionosphere iris kr-vs-kp labor letter segment sonar
soybean spambase vehicle vote weather-nominal weather-numeric"""


@pytest.fixture(params=["small", "as if large"])
def read(request, tmp_path, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr(regular, "POLARS_FROM", 0)

    def read(text, **options):
        (tmp_path / "d.arff").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "d.arff", **options)

    return read


def with_attribute(kind, rows):
    return H.replace("numeric", kind) + rows


@pytest.mark.parametrize("name", UCI.split())
def test_uci_files_hold_what_weka_found(shared, name):
    recorded = json.loads((shared / "weka/recorded" / f"{name}.json").read_text())
    data = load(shared / "data/uci" / f"{name}.arff")
    assert (data.name, len(data), data.y.classes.tolist()) == (name, recorded["n_rows"], recorded["classes"])
    assert np.isnan(data.X).sum() + (data.y.codes < 0).sum() == recorded["n_missing"]
    assert "".join("nc"[column.is_nominal] for column in data.X.schema.columns) + "c" == recorded["attribute_kinds"]
    assert data.y.codes.tolist() == [int(digit, 36) for digit in recorded["actual"]]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_whole_grammar(read, line_end):
    data = read(RICH.replace("\n", line_end))
    assert_array_equal(data.X, [[1, 0, 86_400_000, 0], [np.nan, 1, np.nan, 1], [2.5, 2, 0, np.nan]])
    _, kind, when, note = data.X.schema.columns
    assert (kind.name, kind.labels, kind.weight) == ("a k", ("a a", "é", "it's"), 2)
    assert (when.kind, note.labels) == ("date", ("?", "two\nlines"))
    assert (data.y.tolist(), data.weights.tolist()) == (["a", "b", "b"], [1, 3, 1])


@pytest.mark.parametrize(
    ("rows", "x", "y"),
    [
        ("1,a,\n2,b % note\n", [1, 2], ["a", "b"]),
        ("1 a\n\n% note\n'2'\t\"b\"", [1, 2], ["a", "b"]),
        ("1, a\n%, b\n?, ?\n%\n", [1, np.nan], ["a", None]),
        ("{0 1}\n{1 b}\n{}\n", [1, 0, 0], ["a", "b", "a"]),
        ("+.5e1,a\n1d,a\n2f,a\n0x1p3,a\n-Infinity,a\nNaN,a", [5, 1, 2, 8, -np.inf, np.nan], ["a"] * 6),
        ("", [], []),
    ],
)
def test_rows_are_read_as_weka_reads_them(read, rows, x, y):
    data = read(H + rows)
    assert_array_equal(data.X.column(0), x)
    assert data.y.tolist() == y


def test_an_undeclared_label_is_located_and_the_nearest_offered(read):
    with pytest.raises(InputError, match=r"d\.arff:8: Column 'c': 'B' is not a declared label\. Did you mean 'b'"):
        read(H + "1,a\n% note\n\n2,B\n")


@pytest.mark.parametrize(
    "row",
    [
        *("1,a,b", "1,a,x,2,b", "1,,,", "1,'a", "1,a,{-2}"),
        *("1", ",a", "1,", "x,a", "1_0,a", "1,a,{3", "{0 1", "{1 a, 0 1}", "{2 1}", "{0}", "{x 1}", "1,a b"),
    ],
)
def test_f13_a_malformed_row_is_refused_with_its_line(read, row):
    with pytest.raises(InputError, match=r"d\.arff:6: "):
        read(f"{H}1,a\n{row}\n2,b\n")


def test_f14_a_string_omitted_from_a_sparse_row_is_missing(read):
    assert_array_equal(read(with_attribute("string", "{0 first}\n{1 b}\n")).X.column(0), [0, np.nan])


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")
def test_f15_dates_are_in_utc_whatever_the_machine(read):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        data = read(with_attribute("date", "2001-04-03T12:12:12,a\n"))
    time.tzset()
    assert data.X[0, 0] == 986_299_932_000


@pytest.mark.parametrize("date", ["2001-04-03T12:12:12+05:00junk", "2001-02-30T00:00:00"])
def test_f15_trailing_text_and_impossible_dates_are_refused(read, date):
    with pytest.raises(InputError, match=r":5: .* is not a date"):
        read(with_attribute("date", f"{date},a\n"))


@pytest.mark.parametrize(
    ("pattern", "date", "moment"),
    [
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "1970-01-01T01:00:00.250+01:00", 250),
        ("EEE, d MMM yy h:mm a z", "Thu, 1 Jan 70 12:01 AM GMT", 60_000),
        ("yyyyMMdd", "19700102", 86_400_000),
    ],
)
def test_java_date_patterns(read, pattern, date, moment):
    assert read(with_attribute(f'date "{pattern}"', f'"{date}",a\n')).X[0, 0] == moment


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@relation r\n@attribute x numeric", ":2: The file ends before @data"),
        ("", ":1: The file ends before @data"),
        ("@attribute x numeric\n", ":1: Expected @relation"),
        (with_attribute("relational", ""), ":2: 'x' is relational"),
        (with_attribute("numric", ""), ":2: .*Did you mean 'numeric'"),
        (with_attribute("{p,p}", ""), ":2: .*'p' twice"),
        (with_attribute("{p,q", ""), ":2: .*closing brace"),
        (H.replace(" x ", " c "), ":3: Two attributes are called 'c'"),
    ],
)
def test_f16_and_other_faulty_headers_are_refused_with_their_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_apply_to_arff_too(read):
    data = read(RICH, target="a k", ignore=["note", "when"], nominal="x")
    assert (data.X.schema.names, data.X.schema.columns[0].labels) == (("x", "c"), ("1", "2.5"))
    assert data.y.classes.tolist() == ["a a", "é", "it's"]
    assert read(H + "10,a\n9,b\n", target="x").y.classes.tolist() == ["9", "10"]
    with pytest.raises(InputError, match="looks continuous"):
        read(RICH, target="x")


def test_a_gzipped_file_is_told_by_its_content(tmp_path):
    for name in ("d.arff.gz", "d.txt"):
        (tmp_path / name).write_bytes(gzip.compress(RICH.encode()))
        data = load(tmp_path / name)
        assert (data.name, len(data)) == ("d", 3)


def _quoted(text):
    return "'" + "".join(f"\\{ord(c):03o}" if c < " " else f"\\{c}" if c in "'\\" else c for c in text) + "'"


@given(data=st.data(), labels=st.lists(st.text(max_size=5), min_size=1, max_size=4, unique=True), sparse=st.booleans())
def test_any_table_reads_back_equal(read, data, labels, sparse):
    codes = st.integers(0, len(labels) - 1)
    rows = data.draw(st.lists(st.tuples(st.floats(), st.none() | codes, codes), max_size=6))
    declared = "{" + ",".join(map(_quoted, labels)) + "}"
    lines = ["@relation r", "@attribute x real", f"@attribute k {declared}", f"@attribute c {declared}", "@data"]
    for x, k, c in rows:
        cells = ["?" if x != x else repr(x), "?" if k is None else _quoted(labels[k]), _quoted(labels[c])]
        entries = [f"{at} {cell}" for at, cell in enumerate(cells) if (x, k, c)[at] != 0]
        lines.append("{" + ",".join(entries) + "}" if sparse else ",".join(cells))
    found = read("\n".join(lines))
    assert_array_equal(found.X, np.array([row[:2] for row in rows], dtype=float).reshape(-1, 2))
    assert found.X.schema.columns[1].labels == tuple(labels)
    assert found.y.tolist() == [labels[c] for _, _, c in rows]


def _loads_or_is_refused_by_name(read, content):
    try:
        return len(read(content)) <= 4
    except InputError as error:
        return "d.arff" in str(error)


def test_any_truncation_loads_or_is_refused(read):
    content = RICH.encode()
    assert all(_loads_or_is_refused_by_name(read, content[:end]) for end in range(len(content)))


@given(st.sampled_from([RICH, H + "1,a\n2.5,b\n?,a\n"]), st.data())
def test_any_byte_change_loads_or_is_refused(read, text, data):
    content = bytearray(text.encode())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    assert _loads_or_is_refused_by_name(read, bytes(content))
