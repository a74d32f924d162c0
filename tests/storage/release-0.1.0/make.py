"""Write this folder's files with release 0.1.0. From the root of the checkout:

git worktree add ../release-0.1.0 eeb3111
PYTHONPATH=../release-0.1.0:. python tests/storage/release-0.1.0/make.py
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np

import ensemble
from ensemble import (
    SAMME,
    AdaBoostM1,
    Bagging,
    Column,
    Dataset,
    DecisionStump,
    DecisionTree,
    GridStump,
    Labels,
    NaiveBayes,
    RandomForest,
    RealAdaBoost,
    Schema,
    Table,
    Vote,
    load,
    load_model,
    save_model,
)
from tests.support.documented import Centroids, Priors, SoftCentroids, TemperedTree

READING = "--target grade --ignore note --nominal ward --weight count --missing -999 --separator ; --decimal ,"


def command(*arguments):
    subprocess.run([sys.executable, "-m", "ensemble", *arguments], check=True)


def declared(data, order):
    classes = data.y.classes[order]
    return Dataset.of(data.X, Labels(data.y.codes_in(classes), classes, data.y.name))


def many_labels():
    random = np.random.default_rng(0)
    codes, x = np.arange(1000) % 100, random.normal(size=1000).round(2)
    y = (random.integers(3, size=100)[codes] + (x > 1)) % 3
    schema = Schema([Column("town", tuple(f"t{code}" for code in range(100))), Column("x")])
    return Dataset.of(Table(np.c_[codes, x], schema), y)


def write_visits():
    random = np.random.default_rng(0)
    lines = ["day;ward;grade;dose;note;count"]
    for row in range(60):
        day, ward, dose = random.integers(1, 13), random.integers(1, 4), random.uniform(0, 9)
        grade = (2, 9, 10)[(int(day > 6) + int(ward == 2) + int(dose > 6)) % 3]
        written = "-999" if row % 9 == 4 else f"{dose:.2f}".replace(".", ",")
        lines.append(f"{day:02}/03/2024;{ward};{grade};{written};n{row % 4};{1 + row % 3}")
    Path("visits.csv").write_text("\n".join(lines) + "\n")


def rows_of(data, count=12):
    """Evenly spaced rows, then the first with each cell missing in turn, then one with no cell at all."""
    cells = np.asarray(data.X)
    gaps = np.where(np.eye(cells.shape[1]), np.nan, cells[0])
    return np.vstack([cells[np.linspace(0, len(cells) - 1, count, dtype=int)], gaps, np.full(cells.shape[1], np.nan)])


def outputs(model, rows):
    X = Table(rows, model.schema_)
    found = {
        "rows": np.where(np.isnan(rows), None, rows).tolist(),
        "classes": model.classes_.tolist(),
        "predict": model.predict(X).tolist(),
        "predict_proba": model.predict_proba(X).tolist(),
        "text": str(model),
    }
    if hasattr(model, "feature_importances_"):
        found["feature_importances"] = model.feature_importances_.tolist()
    try:
        parts = model.contributions(X.take([0, 1]))
    except AttributeError, ensemble.InputError:
        return found
    return found | {"contributions": {"base": parts.base.tolist(), "by_column": parts.by_column.tolist()}}


def main():
    iris, penguins, sexes = load("sample:iris"), load("sample:penguins"), load("sample:penguins", target="sex")
    unsorted, cloud = declared(penguins, [2, 0, 1]), load("sample:gaussian-quantiles")
    two_kinds = Dataset.of(np.asarray(iris.X)[60:], np.asarray(iris.y)[60:])
    weighted = Dataset.of(penguins.X, penguins.y, 1 + np.arange(len(penguins)) % 4)
    constant = Dataset.of([[1], [1], [1], [np.nan], [np.nan]], list("aabbb"))
    trees = SAMME(DecisionTree(2), n_estimators=3)
    mixed = [DecisionStump(), DecisionTree(), NaiveBayes(), GridStump(), trees, SoftCentroids()]
    nested = [DecisionStump(), Vote([NaiveBayes(), DecisionTree()], weights=[1, 2]), trees]
    cases = {
        "samme_centroids.joblib": (SAMME(Centroids(), n_estimators=5), iris),
        "bagging_centroids.joblib": (Bagging(Centroids(power=1), n_estimators=4, oob_score=True), iris),
        "adaboost_m1_priors.joblib": (AdaBoostM1(Priors(), n_estimators=3), two_kinds),
        "samme_priors.joblib": (SAMME(Priors(), n_estimators=3), unsorted),
        "real_adaboost_soft_centroids.joblib": (RealAdaBoost(SoftCentroids(), n_estimators=4), iris),
        "vote_mixed.joblib": (Vote(mixed), two_kinds),
        "priors.joblib": (Priors(smoothing=2), penguins),
        "subclass.joblib": (TemperedTree(), weighted),
        "traced.joblib": (AdaBoostM1(n_estimators=3, trace=True), declared(sexes, [1, 0])),
        "forest.joblib": (RandomForest(n_estimators=4, max_depth=4, oob_score=True), penguins),
        "compressed.joblib": (Bagging(TemperedTree(), n_estimators=3), penguins),
        "after_predict.joblib": (Vote([trees, RandomForest(n_estimators=3), NaiveBayes(), Centroids()]), penguins),
        "unsorted.joblib": (Vote([trees, NaiveBayes(), Priors(), SoftCentroids(), TemperedTree()]), unsorted),
        "unsorted_priors.joblib": (Priors(), unsorted),
        "many_labels.model": (DecisionTree(), many_labels()),
        "empty_missing_branch.model": (DecisionStump(), iris),
        "empty_branch.model": (DecisionStump(), constant),
        "unsorted_vote.model": (Vote(nested), unsorted),
        "resampling.model": (AdaBoostM1(n_estimators=6, resample=True), cloud),
        "real_adaboost_missing.model": (RealAdaBoost(DecisionTree(2), n_estimators=5), penguins),
    }
    expected = {}
    for name, (model, data) in cases.items():
        model.fit(data.X, data.y, data.weights)
        rows = rows_of(data, 100 if name == "many_labels.model" else 12)
        if name == "after_predict.joblib":
            model.predict(data.X)
            outputs(model, rows)
        if name.endswith(".model"):
            save_model(model, name)
        else:
            joblib.dump(model, name, compress=3 if name == "compressed.joblib" else 0)
        expected[name] = outputs(model, rows)

    write_visits()
    reading = [*READING.split(), "--date-format", "%d/%m/%Y"]
    command("train", "visits.csv", *reading, "--model", "{type: tree, max_depth: 4}", "--out", "trained.model")
    command("predict", "trained.model", "visits.csv", "--out", "visits-predicted.csv")
    model = load_model("trained.model")
    options = {"ignore": ["note", "count"], "nominal": ["ward"], "missing": ["-999"], "date_format": "%d/%m/%Y"}
    visits = load("visits.csv", target="grade", **options)
    expected["trained.model"] = outputs(model, rows_of(visits))
    lines = (f"{json.dumps(name)}:{json.dumps(found, separators=(',', ':'))}" for name, found in expected.items())
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    shutil.rmtree("run", ignore_errors=True)
    command("run", "experiment.yaml", "--out", "run", "--jobs", "1", "--no-report")


if __name__ == "__main__":
    assert not hasattr(ensemble, "DataWarning"), "This is a later version than 0.1.0."
    os.environ["PYTHONPATH"] = str(Path(ensemble.__file__).resolve().parents[1])
    os.chdir(Path(__file__).parent)
    main()
