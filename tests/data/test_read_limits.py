import gzip

import pytest

from ensemble.core.errors import InputError
from ensemble.data import limits, schema
from ensemble.data.options import ReadOptions
from ensemble.readers import load, read_batches, source


def written(path, lines):
    path.write_text("\n".join(lines))
    return path


def wide_csv(width):
    return [",".join(f"x{at}" for at in range(width)) + ",c", "1," * width + "a", "2," * width + "b"]


def sparse_arff(width, n_rows):
    attributes = [f"@attribute x{at} real" for at in range(width)]
    return ["@relation r", *attributes, "@attribute c {a}", "@data", *["{7 1}"] * n_rows]


def test_ten_thousand_columns_work(tmp_path):
    assert load(written(tmp_path / "d.csv", wide_csv(10_000))).X.shape == (2, 10_000)
    assert load(written(tmp_path / "d.arff", sparse_arff(10_000, 3))).X.sum() == 3


def test_fifty_thousand_labels_work(tmp_path):
    labels = [f"k{at}" for at in range(50_000)]
    rows = [f"{label},a" for label in labels]
    header = ["@relation r", f"@attribute k {{{','.join(labels)}}}", "@attribute c {a}", "@data"]
    for path in (written(tmp_path / "d.csv", ["k,c", *rows]), written(tmp_path / "d.arff", header + rows)):
        assert len(load(path).X.schema.columns[0].labels) == 50_000


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("columns", lambda: wide_csv(limits.MAX_COLUMNS + 5)),
        ("classes", lambda: ["x,c", *(f"1,c{at}" for at in range(limits.MAX_CLASSES + 1))]),
        ("cells", lambda: sparse_arff(10_000, limits.MAX_CELLS // 10_000)),
    ],
)
def test_a_limit_is_refused_by_name(tmp_path, name, lines):
    with pytest.raises(InputError, match=rf"d\.txt.*Too many {name}"):
        load(written(tmp_path / "d.txt", lines()))


def test_too_many_labels_are_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "MAX_LABELS", 2)
    with pytest.raises(InputError, match=r"Too many labels in column 'k'.*`ignore`"):
        load(written(tmp_path / "d.csv", ["k,c", "p,a", "q,a", "r,a"]))


def test_a_gzipped_file_cannot_expand_without_bound(tmp_path, monkeypatch):
    (path := tmp_path / "d.csv.gz").write_bytes(gzip.compress(b"1" * 10_000_000) * 1_000)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 1)
    monkeypatch.setattr(limits, "FREE_EXPANSION", 1)
    monkeypatch.setattr(source, "MAX_LINE_LENGTH", 10_000_000)
    with pytest.raises(InputError, match="Too many bytes once expanded"):
        load(path)
    with pytest.raises(InputError, match="Too many characters in a line"):
        next(read_batches(path, schema.Schema.numeric(1), ReadOptions(), target=None))
