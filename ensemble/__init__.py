"""Boosting, bagging and experiments, with Weka's numbers and scikit-learn's interface."""

from ensemble.core.errors import BoostingWarning, DataWarning, EnsembleError, InputError
from ensemble.core.estimator import configurable, learned
from ensemble.core.parameters import parameter
from ensemble.core.protocol import BaseClassifier
from ensemble.core.version import __version__
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.readers import load
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table
from ensemble.evaluation.metrics import Evaluation
from ensemble.evaluation.validation import cross_validate, evaluate
from ensemble.experiment.runner import run_experiment
from ensemble.learners.classifier import Classifier
from ensemble.learners.grid_stump import GridStump
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.learners.stump import DecisionStump
from ensemble.learners.tree import DecisionTree
from ensemble.meta.adaboost_m1 import AdaBoostM1
from ensemble.meta.bagging import Bagging
from ensemble.meta.default import DefaultModel
from ensemble.meta.forest import RandomForest
from ensemble.meta.real_adaboost import RealAdaBoost
from ensemble.meta.samme import SAMME
from ensemble.meta.vote import Vote
from ensemble.storage.model_file import load_model, save_model
from ensemble.storage.onnx_export import to_onnx

__all__ = [
    "SAMME",
    "AdaBoostM1",
    "Bagging",
    "BaseClassifier",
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
    "Table",
    "Vote",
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
