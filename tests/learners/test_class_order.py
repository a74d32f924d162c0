"""`classes_` is sorted, as scikit-learn assumes, while ties and Weka's summary keep the declared order."""

import csv
import pickle

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import get_scorer

from ensemble import (
    SAMME,
    Bagging,
    Classifier,
    DecisionStump,
    DecisionTree,
    Labels,
    cross_validate,
    load,
    load_model,
    save_model,
    to_onnx,
)
from ensemble.registry.types import BUILT_IN
from tests.support.examples import column, every_model, fit, numeric

X, CODES = numeric(150, n_classes=3)
DECLARED = Labels(CODES, ["c", "a", "b"])


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"grid_stump"}))
def test_every_output_follows_the_sorted_classes(name, tmp_path):
    declared, plain = (every_model()[name].fit(X, y) for y in (DECLARED, np.asarray(DECLARED)))
    save_model(declared, tmp_path / "m")
    for model in (declared, load_model(tmp_path / "m"), pickle.loads(pickle.dumps(declared))):
        assert model.classes_.tolist() == ["a", "b", "c"]
        assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=1e-9)
    if hasattr(declared, "scores"):
        assert_allclose(declared.scores(X), plain.scores(X), atol=1e-9)
        assert_allclose(declared.margins(X, DECLARED), plain.margins(X, DECLARED), atol=1e-9)
        assert_allclose([*declared.staged_predict_proba(X)], [*plain.staged_predict_proba(X)], atol=1e-9)
    if name != "vote":
        assert_allclose(declared.contributions(X).by_column, plain.contributions(X).by_column, atol=1e-9)
    if name not in ("vote", "naive_bayes"):
        labels, probabilities = onnxruntime.InferenceSession(to_onnx(declared).SerializeToString()).run(None, {"X": X})
        assert_allclose(probabilities, plain.predict_proba(X), atol=1e-9)
        assert_array_equal(labels, declared.predict(X))


def test_ties_and_the_summary_keep_the_declared_order(command, folder):
    (folder / "t.arff").write_text(
        "@relation r\n@attribute x real\n@attribute c {yes,no}\n@data\n" + "1,yes\n1,no\n" * 2 + "2,yes\n"
    )
    data = load("t.arff")
    assert fit(DecisionStump(), data).predict(column(1)).tolist() == ["yes"]
    assert cross_validate(DecisionStump(), data, folds=2).classes.tolist() == ["yes", "no"]
    command("train", "t.arff", "--model", "stump", "--out", "m")
    rows = list(csv.DictReader(command("predict", "m", "t.arff").out.splitlines()))
    assert [(row["prediction"], row["p(yes)"]) for row in rows[-2:]] == [("yes", "0.5"), ("yes", "1.0")]


class Commonest(Classifier):
    def learn(self, X, y, weight):
        self.shares = np.array([weight[np.asarray(y) == label].sum() for label in self.classes_]) / weight.sum()

    def probabilities(self, X):
        return np.tile(self.shares, (len(X), 1))


@pytest.mark.parametrize("model", [Commonest(), Bagging(Commonest()), Bagging(Commonest(), voting="hard")])
def test_a_plug_in_may_rely_on_its_classes(model):
    model.fit(X[:20], Labels([0] * 16 + [1] * 2 + [2] * 2, ["c", "a", "b"]))
    assert (model.predict(X[:1]).tolist(), model.predict_proba(X[:1]).argmax()) == (["c"], 2)


def test_scikit_learn_scores_and_calibrates_an_arff_file_rightly(shared):
    credit, segment = (load(shared / f"data/uci/{name}.arff") for name in ("credit-g", "segment"))
    assert get_scorer("roc_auc")(fit(SAMME(), credit), credit.X, credit.y) > 0.75
    calibrated = CalibratedClassifierCV(DecisionTree(None), ensemble=False).fit(segment.X, segment.y)
    assert calibrated.score(segment.X, segment.y) > 0.99
