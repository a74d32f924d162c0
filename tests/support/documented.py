"""Plug-ins that the pickles of release 0.1.0 name. Centroids and Priors are as its docs gave them."""

import numpy as np

from ensemble import Classifier, DecisionTree, configurable, learned, parameter


class Centroids:
    """Predicts the class whose weighted mean is nearest."""

    def __init__(self, power=2):
        self.power = power

    def fit(self, X, y, sample_weight=None):
        X, y = np.nan_to_num(np.asarray(X)), np.asarray(y)
        weight = np.ones(len(X)) if sample_weight is None else sample_weight
        self.classes_ = np.unique(y)
        self.centres_ = np.array([np.average(X[y == c], axis=0, weights=weight[y == c]) for c in self.classes_])
        return self

    def predict(self, X):
        gaps = np.abs(np.nan_to_num(np.asarray(X))[:, None] - self.centres_)
        return self.classes_[(gaps**self.power).sum(axis=2).argmin(axis=1)]


@configurable
class Priors(Classifier):
    """Predicts the classes' shares."""

    smoothing: float = parameter(1.0, "Added to each class's weight.", least=0)
    shares_: np.ndarray = learned()

    def learn(self, X, y, weight):  # y.codes are positions in y.classes
        totals = y.class_weights(weight) + self.smoothing
        self.shares_ = totals / totals.sum()

    def probabilities(self, X):
        return np.tile(self.shares_, (len(X), 1))


class SoftCentroids(Centroids):
    """Also gives probabilities, which fall with the distance."""

    def predict_proba(self, X):
        gaps = np.abs(np.nan_to_num(np.asarray(X))[:, None] - self.centres_)
        nearness = 1 / (1e-9 + (gaps**self.power).sum(axis=2))
        return nearness / nearness.sum(axis=1, keepdims=True)


@configurable
class TemperedTree(DecisionTree):
    """A tree that learns from a power of the weights."""

    power: float = parameter(0.5, "The power that each weight is raised to.", above=0)
    total_: float = learned()

    def learn(self, X, y, weight):
        self.total_ = float(weight.sum())
        super().learn(X, y, weight**self.power)
