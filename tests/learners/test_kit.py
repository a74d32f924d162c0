"""`check_classifier` must catch each kind of unsound learner."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from ensemble.testing import check_classifier


class Centroids:
    def fit(self, X, y, sample_weight=None):
        X, weight = np.asarray(X), np.ones(len(X)) if sample_weight is None else sample_weight
        self.classes_ = np.unique(y)
        self.centres = np.array([np.average(X[y == label], 0, weight[y == label]) for label in self.classes_])

    def predict(self, X):
        return self.classes_[np.linalg.norm(np.asarray(X)[:, None] - self.centres, axis=2).argmin(axis=1)]


class IgnoresWeights(Centroids):
    def fit(self, X, y, sample_weight=None):
        super().fit(X, y)


class NormalisesInPlace(Centroids):
    def fit(self, X, y, sample_weight=None):
        sample_weight /= sample_weight.sum()
        super().fit(X, y, sample_weight)


class Accumulates(Centroids):
    def fit(self, X, y, sample_weight=None):
        earlier = getattr(self, "centres", None)
        super().fit(X, y, sample_weight)
        self.centres = self.centres if earlier is None else (self.centres + earlier) / 2


class SharesState(Centroids):
    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)
        SharesState.centres = vars(self).pop("centres")


class ReversesProbabilities(Centroids):
    def predict_proba(self, X):
        return 1.0 * (self.predict(X)[:, None] == self.classes_[::-1])


class AnswersWithCodes(Centroids):
    def predict(self, X):
        return np.searchsorted(self.classes_, super().predict(X))


@pytest.mark.parametrize(
    "learner",
    [
        Centroids,
        GaussianNB(),
        LogisticRegression(),
        SVC(),
        KNeighborsClassifier(),
        RandomForestClassifier(5),
        DummyClassifier(),
    ],
    ids=repr,
)
def test_sound_learners_pass(learner):
    check_classifier(learner)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (IgnoresWeights, "accepts sample_weight but ignores it"),
        (NormalisesInPlace, "changes its input sample_weight"),
        (Accumulates, "keeps state between fits"),
        (SharesState, "Share no state"),
        (ReversesProbabilities, "order of `classes_`"),
        (AnswersWithCodes, "one label from y"),
        (object, "needs the methods"),
    ],
)
def test_unsound_learners_are_caught(learner, message):
    with pytest.raises(AssertionError, match=message):
        check_classifier(learner())
