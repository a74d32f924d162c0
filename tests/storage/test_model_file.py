import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble import (
    SAMME,
    AdaBoostM1,
    DecisionStump,
    DecisionTree,
    InputError,
    NaiveBayes,
    RandomForest,
    RealAdaBoost,
    Vote,
    load_model,
    save_model,
)
from ensemble.registry.types import BUILT_IN
from tests.support.examples import column, every_model, fit, mixed

VERSION_1 = Path(__file__).with_name("version-1")
ROWS = np.asarray(mixed(1100, seed=1).X)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "small"
    save_model(
        fit(
            Vote([RealAdaBoost(DecisionTree(2), n_estimators=2), NaiveBayes(), DecisionStump()]), mixed(60, n_labels=5)
        ),
        path,
    )
    return path


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_model_reloads_to_identical_outputs(name, tmp_path):
    model = fit(every_model()[name], mixed(200))
    save_model(model, tmp_path / "first")
    loaded = load_model(tmp_path / "first")
    np.testing.assert_array_equal(loaded.predict_proba(ROWS), model.predict_proba(ROWS))
    assert (str(loaded), getattr(loaded, "history_", None)) == (str(model), getattr(model, "history_", None))
    save_model(loaded, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize("name", sorted(path.stem for path in VERSION_1.glob("*.model")))
def test_version_1_files_keep_opening(name):
    expected = json.loads((VERSION_1 / "expected.json").read_text())
    probabilities = load_model(VERSION_1 / f"{name}.model").predict_proba(np.array(expected["rows"], dtype=float))
    np.testing.assert_allclose(probabilities, expected["probabilities"][name], atol=1e-12)


@pytest.mark.parametrize(
    "labels", [[3, -1], [True, False], [1.0, 2.0], np.array(["é", "=1"], dtype=object), np.array([1, 2], np.uint8)]
)
def test_labels_keep_their_type(labels, tmp_path):
    model = SAMME(class_weight={labels[0]: 2}).fit(column(1, 2), labels)
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert (loaded.classes_.dtype, loaded.predict(column(1, 2)).tolist()) == (model.classes_.dtype, list(labels))
    assert loaded.class_weight == model.class_weight


def test_a_loaded_booster_goes_on_from_where_it_was(tmp_path):
    data = mixed(200)
    save_model(fit(AdaBoostM1(resample=True, n_estimators=3, warm_start=True), data), tmp_path / "m")
    assert (
        fit(load_model(tmp_path / "m").set_params(n_estimators=6), data).history_
        == fit(AdaBoostM1(resample=True, n_estimators=6), data).history_
    )


def rewritten(path, change_document=None, change_arrays=None):
    """A copy with valid checksums, so that only our own checks stand in the way."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: bytearray(archive.read(name)) for name in ("model.json", "arrays.bin")}
    with zipfile.ZipFile(changed := path.with_name("changed"), "w") as archive:
        for (name, content), change in zip(parts.items(), (change_document, change_arrays), strict=True):
            archive.writestr(name, change(content) if change else content)
    return changed


def with_byte(content, position, value):
    content[position % len(content)] = value
    return content


def loads_or_is_refused(path):
    try:
        with np.errstate(all="ignore"):
            model = load_model(path)
            assert len(
                model.predict(np.where(np.arange(6) == 2, np.nan, ROWS) if model.schema_.nominal != [2] else ROWS)
            ) == len(ROWS)
    except InputError as error:
        return str(error)
    return None


@settings(max_examples=300)
@given(st.integers(0, 10_000), st.integers(0, 255), st.sampled_from(["cut", "file", "document", "arrays"]))
def test_any_damage_loads_or_gives_our_own_error(small, position, value, where):
    def change(content):
        return content[: position % len(content)] if where == "cut" else with_byte(content, position, value)

    if where in ("cut", "file"):
        (path := small.with_name("damaged")).write_bytes(change(bytearray(small.read_bytes())))
    else:
        path = rewritten(small, **{f"change_{where}": change})
    assert loads_or_is_refused(path) is not None or where != "cut"


def with_split(tree, **fields):
    splits = tree.splits.copy()
    for name, value in fields.items():
        splits[name][0] = value
    return tree._replace(splits=splits)


def with_values(tree, **fields):
    return tree._replace(leaf_values=tree.leaf_values._replace(**{k: np.int32(v) for k, v in fields.items()}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tree: with_split(tree, column=1), "unknown column"),
        (lambda tree: with_split(tree, first_child=2), "children are misplaced"),
        (lambda tree: with_split(tree, missing=2), "children are misplaced"),
        *((lambda tree, kind=kind: with_split(tree, kind=kind), "label is unknown") for kind in (1, 2, 3, 4)),
        (lambda tree: tree._replace(nodes=np.int32([0, 0, -1])), "children are misplaced"),
        (lambda tree: tree._replace(nodes=np.int32([0, -1, -3])), "children are misplaced"),
        (lambda tree: tree._replace(nodes=np.int32([1, -1, -2])), "children are misplaced"),
        (lambda tree: tree._replace(depth=0), "depth is wrong"),
        (lambda tree: tree._replace(predictions=np.int32([0, 2])), "class is unknown"),
        (lambda tree: with_values(tree, outputs=[0, -1]), "class is unknown"),
        (lambda tree: with_values(tree, start=[0, 3, 2]), "values are misplaced"),
    ],
)
def test_a_tree_s_indices_are_validated(tmp_path, change, message):
    model = DecisionTree().fit(column(1, 2), [0, 1])
    model.tree_ = change(model.tree_)
    save_model(model, tmp_path / "m")
    assert message in loads_or_is_refused(tmp_path / "m")


def test_a_voter_with_other_columns_is_refused(tmp_path):
    model = Vote([DecisionStump()]).fit(column(1, 2), [0, 1])
    model.members_ = [DecisionStump().fit([[0, 1], [0, 2]], [0, 1])]
    save_model(model, tmp_path / "m")
    assert "other columns" in loads_or_is_refused(tmp_path / "m")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":2', b'"version":3', "Upgrade Ensemble"),
        (b'"type":"stump"', b'"type":"this:Zen"', "unknown model type"),
    ],
)
def test_a_file_from_the_future_or_naming_a_module_is_refused(small, old, new, message):
    assert message in loads_or_is_refused(rewritten(small, lambda document: document.replace(old, new)))


def test_a_pickle_is_not_a_model_file(tmp_path):
    (tmp_path / "m").write_bytes(pickle.dumps(DecisionStump()))
    assert "not a model file" in loads_or_is_refused(tmp_path / "m")


@pytest.mark.parametrize(("n_classes", "most_bytes"), [(2, 17), (100, 30)])
def test_a_forest_s_file_takes_few_bytes_a_node_however_many_classes(n_classes, most_bytes, tmp_path):
    random = np.random.default_rng(0)
    model = RandomForest(3).fit(random.normal(size=(5000, 4)), random.integers(n_classes, size=5000))
    save_model(model, tmp_path / "m")
    assert (tmp_path / "m").stat().st_size < most_bytes * sum(len(one.tree_.nodes) for one in model.estimators_)
