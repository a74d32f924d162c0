"""Results from the literature, and the accuracy that users are promised."""

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from ensemble import AdaBoostM1, DefaultModel, GridStump, RealAdaBoost, cross_validate, evaluate, load
from ensemble.data.samples import nested_spheres
from ensemble.experiment.config.parsing import read_config, read_spec
from ensemble.registry.specs import build
from tests.support.examples import CONFIGS, fit


def test_gaussian_quantiles_match_scikit_learn():
    data = load("sample:gaussian-quantiles")
    ours = fit(build(read_config(CONFIGS / "gaussian-quantiles.yaml").models["boosted"]), data)
    tree = DecisionTreeClassifier(max_depth=2, min_samples_split=20, min_samples_leaf=5)
    theirs = AdaBoostClassifier(tree, n_estimators=600, learning_rate=0.7, random_state=1).fit(data.X, data.y.codes)
    assert (len(data), len(ours.estimators_)) == (900, 600)
    assert ours.score(data.X, data.y) == pytest.approx(theirs.score(data.X, data.y.codes), abs=0.005)


def test_real_adaboost_on_nested_spheres():
    draws = [
        evaluate(RealAdaBoost(n_estimators=400), nested_spheres(2000, seed), nested_spheres(10_000, seed + 100))
        for seed in range(5)
    ]
    assert np.mean([result.error for result in draws]) <= 0.06


def test_the_horse_colic_table(shared):
    train = load(shared / "data/horse-colic/horseColicTraining2.txt")
    test = load(shared / "data/horse-colic/horseColicTest2.txt", like=train)
    model = fit(AdaBoostM1(GridStump(), n_estimators=10_000, stop_at_zero_training_error=True), train)
    mistakes = [[(labels != data.y).sum() for labels in model.staged_predict(data.X)] for data in (train, test)]
    table = np.array(mistakes)[:, np.array([1, 10, 50, 100, 500, 1000, 10_000]) - 1]
    assert table.tolist() == [[85, 69, 56, 57, 47, 42, 33], [18, 16, 14, 15, 17, 21, 22]]


def test_adult_on_its_standard_split(shared):
    adult = load(shared / "data/large/adult.csv.gz")
    model = build(read_spec(str(CONFIGS / "models/adult.yaml")))
    result = evaluate(model, adult.take(slice(32_561)), adult.take(slice(32_561, None)))
    assert result.error <= 0.13
    assert result.log_loss <= 0.285


def test_the_default_model_is_a_good_all_rounder(shared):
    paths = [path for path in (shared / "data/uci").glob("*.arff") if not path.stem.startswith(("letter", "weather"))]
    assert len(paths) == 16
    assert np.mean([cross_validate(DefaultModel(), load(path)).accuracy for path in paths]) >= 0.88
