"""Each side's fit. Every one checks that all its rounds really ran."""

import warnings

import cv2
import lightgbm
import numpy as np
import xgboost
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from ensemble import SAMME, DecisionStump, DecisionTree

ROUNDS = 100
warnings.filterwarnings("ignore", message="X does not have valid feature names")


def learner(depth):
    return DecisionStump() if depth == 1 else DecisionTree(depth)


def ours(work, depth, threads, booster=SAMME, rounds=ROUNDS, **settings):
    model = booster(**({"estimator": learner(depth)} | settings), n_estimators=rounds, n_jobs=threads).fit(
        work.X, work.y
    )
    assert len(model.estimators_) == rounds, f"{model!r} stopped early on {work.title}: {model.stop_reason_}"
    return model


def light_gbm(work, depth, threads):
    small = {"min_child_samples": 5} if len(work.y) < 1000 else {}  # Its default would leave tiny trees unsplit.
    settings = {"max_depth": depth, "num_leaves": 2**depth, "n_jobs": threads, "verbose": -1}
    if np.bincount(work.y).min() < len(work.y) / 1000:  # Without a penalty, it stops early on very rare classes.
        settings["reg_lambda"] = 1
    model = lightgbm.LGBMClassifier(n_estimators=ROUNDS, **settings, **small).fit(work.X, work.y)
    assert model.booster_.current_iteration() == ROUNDS, f"LightGBM stopped early on {work.title}"
    return model


def xg_boost(work, depth, threads):
    model = xgboost.XGBClassifier(n_estimators=ROUNDS, max_depth=depth, n_jobs=threads, enable_categorical=True).fit(
        work.X, work.y
    )
    assert model.get_booster().num_boosted_rounds() == ROUNDS
    return model


def scikit_learn(work, estimator, rounds):
    estimator = DecisionTreeClassifier(max_depth=estimator) if isinstance(estimator, int) else estimator
    model = AdaBoostClassifier(estimator, n_estimators=rounds).fit(work.X, work.y)
    assert len(model.estimators_) == rounds, f"scikit-learn stopped early on {work.title}"
    return model


def open_cv(work, depth):
    model = cv2.ml.Boost_create()
    model.setBoostType(cv2.ml.Boost_DISCRETE)
    model.setWeakCount(ROUNDS)
    model.setMaxDepth(depth)
    model.setWeightTrimRate(0)
    assert model.train(work.X.astype(np.float32), cv2.ml.ROW_SAMPLE, work.y.astype(np.int32))
    saved = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    model.write(saved, "model")
    assert f"ntrees: {ROUNDS}" in saved.releaseAndGetString(), f"OpenCV stopped early on {work.title}"
    return model


def accuracy(model, work):
    return f"{100 * np.mean(model.predict(work.test_X) == work.test_y):.1f}"
