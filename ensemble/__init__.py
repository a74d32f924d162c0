"""Boosting, bagging and experiments, with Weka's numbers and scikit-learn's interface."""

from ensemble.base.classifier import Classifier
from ensemble.base.estimator import configurable, learned
from ensemble.base.protocol import BaseClassifier
from ensemble.core.errors import BoostingWarning, DataWarning, EnsembleError, InputError
from ensemble.core.parameters import parameter
from ensemble.core.version import __version__
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table
from ensemble.evaluation.metrics import Evaluation
from ensemble.evaluation.validation import cross_validate, evaluate
from ensemble.experiment.runner import run_experiment
from ensemble.learners.decision_stump import DecisionStump
from ensemble.learners.decision_tree import DecisionTree
from ensemble.learners.grid_stump import GridStump
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.meta.bagging import Bagging
from ensemble.meta.boosting.adaboost_m1 import AdaBoostM1
from ensemble.meta.boosting.booster import Booster
from ensemble.meta.boosting.real_adaboost import RealAdaBoost
from ensemble.meta.boosting.samme import SAMME
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.combiner import Voting
from ensemble.meta.default import DefaultModel
from ensemble.meta.random_forest import RandomForest
from ensemble.meta.vote import Vote
from ensemble.readers import load
from ensemble.storage.model_file import load_model, save_model
from ensemble.storage.onnx.graph import to_onnx

__all__ = [
    "SAMME",
    "AdaBoostM1",
    "Bagging",
    "BaseClassifier",
    "Booster",
    "BoostingWarning",
    "Classifier",
    "Column",
    "DataWarning",
    "Dataset",
    "DecisionStump",
    "DecisionTree",
    "DefaultModel",
    "EnsembleError",
    "Evaluation",
    "GridStump",
    "InputError",
    "Labels",
    "NaiveBayes",
    "RandomForest",
    "RealAdaBoost",
    "Schema",
    "Stage",
    "Table",
    "Vote",
    "Voting",
    "__version__",
    "configurable",
    "cross_validate",
    "evaluate",
    "learned",
    "load",
    "load_model",
    "parameter",
    "run_experiment",
    "save_model",
    "to_onnx",
]
