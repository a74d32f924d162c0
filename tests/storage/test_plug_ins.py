"""Model files that hold plug-ins."""

import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from ensemble import SAMME, Bagging, Classifier, DecisionTree, InputError, Vote, configurable, load_model, save_model
from tests.meta.test_variants import Plain
from tests.storage.test_model_file import rewritten
from tests.support.documented import Centroids, Priors, TemperedTree
from tests.support.examples import numeric

X, Y = numeric(120, 4, 3)


@configurable
class OneAgainstTheRest(Classifier):
    """Its member has another target, and fewer columns."""

    def learn(self, X, y, weight):
        self.member_ = DecisionTree().fit(np.asarray(X)[:, 1:], y.codes == 0)

    def probabilities(self, X):
        rest, first = self.member_.predict_proba(np.asarray(X)[:, 1:]).T
        return np.column_stack([first, rest / 2, rest / 2])


def pickles_in(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("arrays.bin")


@pytest.mark.parametrize(
    "model",
    [
        SAMME(Centroids(), n_estimators=3),
        Bagging(Vote([("bayes", GaussianNB()), ("tree", DecisionTree())]), n_estimators=2),
        Bagging(TemperedTree(), n_estimators=2),
        Plain(DecisionTree(), trace=True),
        Priors(),
        OneAgainstTheRest(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_it_reloads_to_identical_outputs_only_if_trusted(model, tmp_path):
    save_model(model.fit(X, Y), tmp_path / "m")
    with pytest.raises(InputError, match=r"holds plug-ins \('\w+\..*trusted=True"):
        load_model(tmp_path / "m")
    loaded = load_model(tmp_path / "m", trusted=True)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert (type(loaded), loaded.describe().count("\n")) == (type(model), model.describe().count("\n"))
    assert not getattr(loaded, "trace_", None)
    assert b"ensemble." not in pickles_in(tmp_path / "m"), "Our own objects are data, which can be migrated."


class Inner(Centroids):
    def fit(self, X, y, sample_weight=None):
        frame = pd.DataFrame({"x": pd.Categorical(np.asarray(X)[:, 0].astype(int))})
        self.plain, self.marked = DecisionTree().fit(frame, y), DecisionTree().fit(frame, y)
        self.marked.offset = 1
        return self

    def predict(self, X):
        return self.plain.predict(np.asarray(X))


def test_our_models_inside_a_plug_in_keep_all_their_state(tmp_path):
    save_model(Vote([Inner()]).fit([[1], [2], [3]], list("abc")), tmp_path / "m")
    loaded = load_model(tmp_path / "m", trusted=True)
    assert loaded.predict([[1], [2]]).tolist() == ["a", "b"]
    assert loaded.estimators_[0].marked.offset == 1


def test_a_loaded_variant_goes_on_from_where_it_was(tmp_path):
    save_model(Plain(DecisionTree(), n_estimators=2, warm_start=True).fit(X, Y), tmp_path / "m")
    longer = load_model(tmp_path / "m", trusted=True).set_params(n_estimators=4).fit(X, Y)
    assert longer.history_ == Plain(DecisionTree(), n_estimators=4).fit(X, Y).history_


def test_a_file_that_hides_its_plug_in_is_not_unpickled(tmp_path):
    save_model(Priors().fit(X, Y), tmp_path / "m")
    hiding = rewritten(tmp_path / "m", lambda text: text.replace(b'["tests.support.documented:Priors"]', b"[]"))
    with pytest.raises(InputError, match="does not declare"):
        load_model(hiding)


def test_what_cannot_be_saved_is_refused_with_the_cure(tmp_path):
    class Local(Centroids):
        pass

    with pytest.raises(InputError, match=r"Local cannot be pickled.*top level"):
        save_model(Bagging(Local()).fit(X, Y), tmp_path / "m")
    with pytest.raises(InputError, match="one member of Vote"):
        save_model(GaussianNB().fit(X, Y), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("spec", ["own_bayes:Own", "{type: bagging, estimator: 'own_bayes:Own'}"])
def test_the_commands_train_it_and_open_it_with_trust(spec, command, folder, monkeypatch):
    (folder / "own_bayes.py").write_text("from sklearn.naive_bayes import GaussianNB\nclass Own(GaussianNB): pass\n")
    path = list(sys.path)
    command("train", "d.csv", "--model", spec, "--out", "m")
    del sys.modules["own_bayes"]
    monkeypatch.setattr("sys.path", path)
    for arguments in (["predict", "m", "d.csv"], ["show", "m"], ["export", "m", "--onnx", "m.onnx"]):
        assert "add --trust" in command(*arguments, status=2).err
    assert "own_bayes" not in sys.modules
    assert len(command("predict", "m", "d.csv", "--trust").out.splitlines()) == 31
    assert "Own()" in command("show", "m", "--trust").out
    del sys.modules["own_bayes"]
    (folder / "own_bayes.py").unlink()
    assert "needs 'own_bayes:Own', which cannot be imported" in command("show", "m", "--trust", status=2).err
