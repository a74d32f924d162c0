import numpy as np
import onnx
import onnxruntime
import pytest

from ensemble import (
    SAMME,
    AdaBoostM1,
    Bagging,
    DecisionStump,
    DecisionTree,
    GridStump,
    InputError,
    NaiveBayes,
    RandomForest,
    RealAdaBoost,
    Vote,
    load,
    to_onnx,
)
from tests.support.examples import column, fit, mixed

MODELS = [
    DecisionStump(),
    DecisionTree(None),
    AdaBoostM1(),
    SAMME(DecisionTree(4), n_estimators=20),
    RealAdaBoost(n_estimators=20),
    RealAdaBoost(DecisionTree(), n_estimators=10),
    RandomForest(5),
    Bagging(DecisionTree(), voting="hard"),
    Vote([SAMME(n_estimators=5), RandomForest(3, max_depth=4), DecisionStump()], voting="hard"),
    RealAdaBoost(Bagging(DecisionTree(2), n_estimators=2), n_estimators=3),
]


def assert_same_answers(model, X):
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported.SerializeToString(), providers=["CPUExecutionProvider"])
    labels, probabilities = session.run(["label", "probabilities"], {"X": np.array(X)})
    np.testing.assert_allclose(probabilities, model.predict_proba(X), atol=1e-9, rtol=0)
    assert labels.tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(("n_classes", "n_labels"), [(2, 5), (4, 90)])
def test_onnxruntime_agrees(model, n_classes, n_labels):
    assert_same_answers(fit(model, mixed(900, n_classes, n_labels=n_labels)), mixed(500, n_classes, 1, n_labels).X)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("path", ["large/adult.csv.gz", "uci/soybean.arff"])
def test_onnxruntime_agrees_on_real_data(shared, model, path):
    data = load(shared / "data" / path)
    assert_same_answers(fit(model, data.take(slice(None, 20_000, 2))), data.X)


@pytest.mark.parametrize("model", [DecisionStump(), DecisionTree(), AdaBoostM1(GridStump()), RandomForest(3)], ids=repr)
@pytest.mark.parametrize("y", [[1, 1, 1, 1], [True, False, True, False], [5, 5, 7, 5]])
def test_odd_models_export_too(model, y):
    assert_same_answers(model.fit(column(1, 2, np.nan, np.inf), y), column(-np.inf, 1, 1.5, 2, np.nan, np.inf))


def test_other_learners_are_refused():
    with pytest.raises(InputError, match="has a NaiveBayes"):
        to_onnx(fit(Bagging(NaiveBayes()), mixed(20)))


def test_no_test_has_the_same_number_on_both_branches():
    """onnxruntime 1.23 misreads such a root, though one number is a leaf's and the other a node's."""
    graph = to_onnx(fit(AdaBoostM1(), mixed(900, 2))).graph
    trees = {attribute.name: list(attribute.ints) for attribute in graph.node[0].attribute}
    assert (np.array(trees["nodes_truenodeids"]) != trees["nodes_falsenodeids"]).all()
