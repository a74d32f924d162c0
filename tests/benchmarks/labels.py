"""How well trees do on columns with many labels."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ensemble import SAMME, Dataset, DecisionTree, RandomForest, RealAdaBoost
from tests.benchmarks.timing import heading, row
from tests.benchmarks.workloads import SHARED

MODELS = {
    "SAMME": SAMME(DecisionTree(), n_estimators=100),
    "Real AdaBoost": RealAdaBoost(DecisionTree(), n_estimators=100),
    "Forest": RandomForest(),
}


def many_labels():
    frames = {path.stem: pd.read_parquet(path) for path in sorted(SHARED.glob("suite/classification/*.parquet"))}
    if not frames:
        return
    heading("Columns with many labels: 100 depth-3 trees, or a forest of 100", "Data", "Measure", *MODELS)
    telco, amazon, random = frames["telco_churn"], frames["amazon_access"], np.random.default_rng(1)
    row("telco_churn", "ROC area", *_figures(_area, telco))
    for title, shares in (("300 even labels", np.ones(300)), ("2,000 long-tailed labels", 1 / np.arange(1, 2001))):
        noise = [f"l{code}" for code in random.choice(len(shares), len(telco), p=shares / shares.sum())]
        row(f"The same with {title} of noise", "ROC area", *_figures(_area, telco.assign(noise=noise)))
    row("amazon_access", "ROC area", *_figures(_area, amazon))
    row("The same on all three folds", "ROC area", *_figures(_area, amazon, folds=3))
    losses = [[_log_loss(*_tested(model, frame)) for frame in frames.values()] for model in MODELS.values()]
    row(f"The suite's {len(frames)} sets", "Mean log loss", *(f"{loss:.3f}" for loss in np.mean(losses, axis=1)))


def _figures(measure, frame, folds=None):
    return [f"{measure(*_tested(model, frame, folds)):.3f}" for model in MODELS.values()]


def _tested(model, frame, folds=None):
    """The classes and probabilities of the test rows, under the suite's folds."""
    data, fold = (
        Dataset.of(frame.drop(columns="target"), frame.target),
        np.random.RandomState(0).permutation(len(frame)) % 3,
    )
    actual, probabilities = [], []
    for held in range(folds or (3 if len(frame) < 5000 else 1)):
        train, test = data.take(fold != held), data.take(fold == held)
        with warnings.catch_warnings(action="ignore"):
            probabilities.append(model.fit(train.X, train.y).predict_proba(test.X))
        actual.append(test.y.codes)
    return np.concatenate(actual), np.concatenate(probabilities)


def _area(actual, probabilities):
    return roc_auc_score(actual, probabilities[:, 1])


def _log_loss(actual, probabilities):
    return -np.log(np.maximum(probabilities[np.arange(len(actual)), actual], 1e-6)).mean()
