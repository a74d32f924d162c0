import csv
import json
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from ensemble import load_model
from tests.support.examples import CONFIGS


@pytest.fixture
def trained(command):
    Path("train.csv").write_text(
        "id;size;kind;c\n" + "".join(f"r{n};{n},5;{'pq'[n % 2]};{'=1+1' if n < 10 else '-1'}\n" for n in range(20))
    )
    printed = command(
        "train", "train.csv", "--out", "m.model", "--model", "{type: samme, n_estimators: 3}", "--ignore", "id"
    )
    assert "20 rows, 2 input columns, 0 missing cells" in printed.out
    assert "Numeric: size\nNominal: kind" in printed.out
    return command


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_bundled_config_runs(command, path):
    assert "is valid" in command("check", path).out
    assert (
        "Data set"
        in command("run", path, "--out", "out", "--jobs", 1, *["--no-report"] * (path.stem != "quickstart")).out
    )
    assert {"results.csv", "summary.csv", "summary.md", "summary.tex", "config.yaml"} <= {
        file.name for file in Path("out").iterdir()
    }
    assert Path("out/results.csv").read_text().startswith("dataset,model,repeat,fold,accuracy,")


def test_a_starter_config_runs_and_leaves_out_identifiers(command):
    Path("data.csv").write_text("name,row,x,c\n" + "".join(f"n{n},{n},{n % 9},{'ab'[n % 9 > 3]}\n" for n in range(40)))
    assert "'name' looks like an identifier" in command("init", "data.csv").err
    assert 'ignore: ["name", "row"]' in Path("experiment.yaml").read_text()
    assert json.loads(Path("ensemble.schema.json").read_text()) == json.loads(command("schema").out)
    assert "100.00" in command("run", "experiment.yaml", "--no-report").out
    assert "exists already" in command("init", "data.csv", status=2).err


def test_evaluate_prints_wekas_summary_for_any_kind_of_spec(command):
    Path("m.yaml").write_text("type: adaboost_m1\nestimator: stump")
    printed = {
        command("evaluate", "sample:iris", "--model", spec).out
        for spec in ("m.yaml", "AdaBoostM1 -I 10", "{type: adaboost_m1, estimator: stump}")
    }
    assert len(printed) == 1
    assert "Correctly Classified Instances" in printed.pop()


def test_evaluate_on_a_test_file_counts_unseen_labels(trained):
    Path("test.csv").write_text("kind,size,c\nr,1,=1+1\np,15,-1\n")
    assert (
        "1 cell with a label never seen" in trained("evaluate", "train.csv", "--ignore", "id", "--test", "test.csv").out
    )


def test_predict_matches_by_name_keeps_every_row_and_explains(trained):
    Path("new.csv").write_text("kind,extra,size,id\nr,1,1.5,007\np,2,,=x\nq,3,18,c\n")
    printed = trained("predict", "m.model", "new.csv", "--keep", "id", "--explain")
    heading, *rows = csv.reader(printed.out.splitlines())
    assert heading == ["id", "prediction", "p(-1)", "p(=1+1)", "reason_1", "reason_2", "reason_3"]
    assert [row[0] for row in rows] == ["007", "'=x", "c"]
    assert [rows[0][1], rows[2][1], rows[2][4]] == ["'=1+1", "-1", "size = 18 (+1)"]
    assert "3 rows: 1 missing cell, 1 cell with a label never seen" in printed.err


def test_show_and_export(trained):
    assert "size <= 10: =1+1" in trained("show", "m.model").out
    assert "0.5 to 19.5" in trained("show", "train.csv").out
    trained("export", "m.model", "--onnx", "m.onnx")
    assert json.loads(onnx.load("m.onnx").metadata_props[0].value)[1]["labels"] == ["p", "q"]


def test_the_default_model_is_used_when_none_is_named(command):
    command("train", "d.csv", "--out", "m")
    assert repr(load_model("m")) == "DefaultModel()"


@pytest.mark.filterwarnings("default::ensemble.BoostingWarning")
def test_a_stalled_booster_warns_once(command):
    Path("many.csv").write_text("x,c\n" + "".join(f"{n},{'abcde'[n // 4]}\n" for n in range(20)))
    assert command("evaluate", "many.csv", "--model", "adaboost_m1").err.count("Use SAMME") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate bad.arff", "bad.arff:6:"),
        ("run bad.yaml", "bad.arff:6:"),
        ("run absent.yaml", "absent.yaml"),
        ("evaluate d.csv --model stmp", "Did you mean 'stump'"),
        ("evaluate d.csv --target y", "'y'"),
        ("evaluate d.csv --folds 99", "folds"),
        ("train d.csv --out d.csv", "would be lost"),
        ("train d.csv --out bad.yaml", "not a model file"),
        ("train d.csv --out no/such/folder", "does not exist"),
        ("predict m.model d.csv --out kept.csv", "needs the column 'size'"),
        ("predict d.csv d.csv", "not a model file"),
        ("list nothing", "no model type"),
    ],
)
def test_bad_input_exits_with_2_and_loses_nothing(trained, folder, arguments, message):
    Path("bad.arff").write_text("@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n1,a\n2,B\n")
    Path("bad.yaml").write_text("datasets: [bad.arff]\nmodels: [stump]")
    Path("kept.csv").write_text("earlier predictions")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in trained(*arguments.split(), status=2).err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_list_and_version(command):
    assert "real_adaboost" in command("list").out
    assert "weight_threshold = 100" in command("list", "samme").out
    assert command("--version").out == "0.1.0\n"


def test_check_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ensemble", "check", CONFIGS / "quickstart.yaml"]
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    }
    assert "numpy" in imported
    assert not imported & {"numba", "polars", "matplotlib", "scipy", "sklearn", "joblib"}
