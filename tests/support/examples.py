"""Data and models that several test files use."""

import time
from pathlib import Path

import numpy as np

from ensemble import (
    SAMME,
    AdaBoostM1,
    Bagging,
    Column,
    Dataset,
    DecisionStump,
    DecisionTree,
    DefaultModel,
    GridStump,
    NaiveBayes,
    RandomForest,
    RealAdaBoost,
    Schema,
    Table,
    Vote,
)

CONFIGS = Path(__file__).parents[2] / "configs"
CASES = Path(__file__).parents[1] / "cases"


def every_model():
    """A small model of each registered type."""
    return {
        "stump": DecisionStump(),
        "tree": DecisionTree(),
        "naive_bayes": NaiveBayes(),
        "grid_stump": GridStump(),
        "adaboost_m1": AdaBoostM1(),
        "samme": SAMME(DecisionTree(max_depth=2), n_estimators=8),
        "real_adaboost": RealAdaBoost(n_estimators=8),
        "bagging": Bagging(oob_score=True),
        "random_forest": RandomForest(n_estimators=12),
        "vote": Vote([DecisionStump(), NaiveBayes(), SAMME(n_estimators=4)], weights=[1, 2, 3]),
        "default": DefaultModel(n_estimators=12),
    }


def numeric(n_rows, n_columns=5, n_classes=2, seed=0):
    """Noisy continuous data, exact in float32 so that scikit-learn sees the same values."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns)).astype(np.float32).astype(float)
    signal = X[:, 0] + X[:, 1] * X[:, -1] + 0.6 * random.normal(size=n_rows)
    return X, np.searchsorted(np.quantile(signal, np.linspace(0, 1, n_classes + 1)[1:-1]), signal)


def mixed(n_rows, n_classes=2, seed=0, n_labels=5):
    """Continuous, whole-number and nominal columns, with missing values and uneven weights."""
    random = np.random.default_rng(seed)
    X, y = numeric(n_rows, 6, n_classes, seed)
    X[:, 1] = np.round(X[:, 1] * 3)
    X[:, 2] = (y + random.integers(0, max(2, n_labels // 2), n_rows) * 2) % n_labels
    X[:, 3] = np.maximum(X[:, 3] + 0.2 * y, 0)
    X[:, :4][random.random((n_rows, 4)) < 0.1] = np.nan
    labels = tuple(f"label{code}" for code in range(n_labels))
    schema = Schema(Column(f"x{at}", labels if at == 2 else None) for at in range(6))
    return Dataset.of(Table(X, schema), np.array([f"c{k:02}" for k in y]), random.uniform(0.2, 3, n_rows))


def column(*values):
    return np.array(values, dtype=float)[:, None]


def fit(model, data):
    return model.fit(data.X, data.y, sample_weight=data.weights)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
