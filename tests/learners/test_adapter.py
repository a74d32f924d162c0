"""What a learner from outside is handed, and what is made of its answers."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from ensemble import SAMME, Bagging, DecisionTree, InputError, Table, Vote, to_onnx
from ensemble.base.adapter import adapt
from ensemble.data.array import TableArray
from ensemble.data.index import build_index
from tests.support.documented import Centroids, TemperedTree
from tests.support.examples import column, fit, mixed


class Keeper(Centroids):
    def fit(self, X, y, sample_weight=None):
        self.X, self.y = X, y
        return super().fit(X, y, sample_weight)


def test_a_learner_gets_a_real_array_of_its_own_rows_with_the_tables_helpers():
    data = mixed(40)
    member = fit(Bagging(Keeper(), n_estimators=1), data).estimators_[0]
    X, cells = member.X, np.asarray(data.X)[member.X.rows]
    assert (isinstance(X, np.ndarray), type(member.y), X.flags.writeable) == (True, np.ndarray, False)
    for same in (X, X.values, pickle.loads(pickle.dumps(X)), X.copy(), X.T.T, np.take(X, range(40), axis=0)):
        np.testing.assert_array_equal(same, cells)
    assert X.schema == X[:3].schema == X.take([1, 2]).schema == data.X.schema
    assert X.take([5, 5]).rows.tolist() == [X.rows[5]] * 2
    assert X.shared(build_index) is data.X.shared(build_index)
    assert X.cached(len) == 40


def test_what_is_computed_from_the_array_is_plain():
    X = TableArray.of(Table([[1, 2], [3, 4]]))
    assert {type(result) for result in (X + 1, X.mean(axis=0), X[:, 0], X[0], X @ X, np.isnan(X))} == {np.ndarray}
    assert type(X.sum()) is np.float64
    assert not hasattr(X.copy(), "schema")


def test_a_sample_of_one_class_that_is_refused_predicts_that_class():
    model = Bagging(LogisticRegression(), n_estimators=8).fit(column(1, 2, 3), list("aab"))
    assert "always 'a': LogisticRegression refused" in str(model)
    assert {tuple(member.predict(column(9))) for member in model.estimators_} == {("a",), ("b",)}


def test_an_answer_that_is_no_class_is_refused():
    class Inventive(Centroids):
        def predict(self, X):
            return np.array(["z"] * len(X))

    with pytest.raises(InputError, match="Inventive answered 'z', which is not a class"):
        SAMME(Inventive()).fit(column(1, 2), list("ab"))


def test_only_declared_classes_are_fitted_on_threads():
    learners = [Vote([DecisionTree()]), TemperedTree(), Vote([Bagging(Centroids())])]
    assert [adapt(learner).is_thread_safe for learner in learners] == [True, False, False]


def test_a_subclass_is_read_as_a_tree_unless_it_answers_in_its_own_way():
    class Contrary(DecisionTree):
        def predict_proba(self, X):
            return super().predict_proba(X)[:, ::-1]

    data = mixed(100)
    assert fit(Bagging(TemperedTree()), data).contributions(data.X).by_column.any()
    plain, contrary = (fit(Bagging(learner), data) for learner in (DecisionTree(), Contrary()))
    np.testing.assert_allclose(contrary.predict_proba(data.X), plain.predict_proba(data.X)[:, ::-1])
    with pytest.raises(InputError, match="has a Contrary"):
        to_onnx(contrary)


def test_a_copy_of_a_plug_in_s_input_keeps_the_schema():
    X = TableArray.of(table := Table([[1.0], [2.0]]))
    assert copy.copy(X).schema is copy.deepcopy(X).schema is table.schema
