"""Files that release 0.1.0 wrote still open, and give its answers. See release-0.1.0/make.py."""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from ensemble import InputError, Table, load, load_model, save_model
from ensemble.registry.types import BUILT_IN

RELEASE = Path(__file__).with_name("release-0.1.0")
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
ADDRESS = re.compile(r" at 0x\w+")


def assert_same_outputs(model, expected):
    classes = (sorted if type(model) in BUILT_IN.values() else list)(expected["classes"])
    X, order = Table(np.array(expected["rows"], dtype=float), model.schema_), [*map(expected["classes"].index, classes)]
    assert model.classes_.tolist() == classes
    assert model.predict(X).tolist() == expected["predict"]
    np.testing.assert_allclose(model.predict_proba(X), np.array(expected["predict_proba"])[:, order], 0, 1e-12)
    if "feature_importances" in expected:
        np.testing.assert_allclose(model.feature_importances_, expected["feature_importances"], 0, 1e-12)
    for name, part in expected.get("contributions", {}).items():
        found = getattr(model.contributions(X.take([0, 1])), name)
        np.testing.assert_allclose(found, np.array(part)[..., order], 0, 1e-12)
    assert ADDRESS.sub("", str(model)) == ADDRESS.sub("", expected["text"])


def assert_same_table(path, released):
    """Columns are matched by name, since those of the classes are now sorted. Times are left out."""
    with path.open(encoding="utf-8") as new, released.open(encoding="utf-8") as old:
        for found, expected in zip(csv.DictReader(new), csv.DictReader(old), strict=True):
            for name in expected.keys() - {"fit_time", "predict_time"}:
                if found[name] != expected[name]:
                    assert float(found[name]) == pytest.approx(float(expected[name]), abs=1e-12), name


def saved_folds(folder):
    with closing(sqlite3.connect(folder / "folds.sqlite")) as database:
        return set(database.execute("SELECT key, outcome, rows, codes, probabilities FROM folds"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".model")])
def test_a_model_file_gives_the_same_outputs(name):
    assert_same_outputs(load_model(RELEASE / name), EXPECTED[name])


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".joblib")])
def test_a_pickle_gives_the_same_outputs_if_trusted_and_again_from_a_model_file(name, tmp_path):
    with pytest.raises(InputError, match="trusted=True"):
        load_model(RELEASE / name)
    assert_same_outputs(model := load_model(RELEASE / name, trusted=True), EXPECTED[name])
    save_model(model, tmp_path / "m")
    assert_same_outputs(load_model(tmp_path / "m", trusted=True), EXPECTED[name])


def test_a_pickled_trace_is_kept_with_its_scores_in_the_order_of_the_classes():
    model = load_model(RELEASE / "traced.joblib", trusted=True)
    assert model.classes_[model.trace_[2].scores.argmax(axis=1)].tolist() == model.trace_[2].combined.tolist()


def test_the_commands_take_a_pickle(command):
    assert "add --trust" in command("show", RELEASE / "samme_centroids.joblib", status=2).err
    assert "150 rows" in command("show", "sample:iris", "--trust").out
    assert "Member 1" in command("show", RELEASE / "samme_centroids.joblib", "--trust").out


def test_a_trained_model_keeps_its_reading_options(command, folder):
    command("predict", RELEASE / "trained.model", RELEASE / "visits.csv", "--out", "predicted.csv")
    assert_same_table(folder / "predicted.csv", RELEASE / "visits-predicted.csv")


def test_a_run_into_a_results_folder_loses_nothing_and_scores_the_same(command, folder):
    released, out = RELEASE / "run", shutil.copytree(RELEASE / "run", folder / "run")
    folds = saved_folds(out)
    command("run", RELEASE / "experiment.yaml", "--out", out, "--jobs", 1, "--no-report")
    assert len(folds) == 18
    assert folds <= saved_folds(out)
    (earlier,) = (out / "earlier").iterdir()
    for path in set(released.iterdir()) - {released / "folds.sqlite"}:
        assert (earlier / path.name).read_bytes() == path.read_bytes()
    for name in ("results.csv", "summary.csv", "predictions.csv"):
        assert_same_table(out / name, released / name)


def test_a_resampling_booster_can_be_truncated_and_go_on():
    model, data = load_model(RELEASE / "resampling.model"), load("sample:gaussian-quantiles")
    again = model.truncated(2).set_params(warm_start=True, n_estimators=6).fit(data.X, data.y)
    assert [record.error for record in again.history_] == pytest.approx([record.error for record in model.history_])


def test_a_pickled_plug_in_sees_its_classes_in_the_order_that_it_learned_them_in():
    vote = load_model(RELEASE / "unsorted.joblib", trusted=True)
    assert vote.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert vote.estimators_[2].classes_.tolist() == ["Gentoo", "Adelie", "Chinstrap"]
