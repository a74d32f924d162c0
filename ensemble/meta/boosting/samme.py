"""SAMME (Zhu, Rosset, Zou and Hastie, 2006)."""

import math
from typing import Any, ClassVar

import numpy as np

from ensemble.base.estimator import configurable
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Floats
from ensemble.core.parameters import parameter
from ensemble.core.ties import TIE
from ensemble.learners.decision_stump import DecisionStump
from ensemble.meta.boosting.booster import Booster, Verdict, rounds_parameter
from ensemble.meta.combiner import MemberOutputs


def rate_parameter() -> Any:
    return parameter(1.0, "A factor on every vote and weight update.", above=0, most=1_000_000)


@configurable
class SAMME(Booster, native=True):
    """AdaBoost for many classes. Each member need only beat guessing."""

    estimator: BaseClassifier | None = parameter(None, "The base learner; null for a Gini stump.", positional=True)
    n_estimators: int = rounds_parameter(50)
    learning_rate: float = rate_parameter()

    # As in scikit-learn. Entropy can keep choosing splits that set no class apart, and then boosting goes in circles.
    default_learner: ClassVar[BaseClassifier] = DecisionStump("gini")

    def judge(self, error: float) -> Verdict:
        if error == 0:  # The formula's vote is infinite. This one outweighs all the others together.
            return Verdict(1 + sum(record.vote for record in self.history_), "zero_error")
        if error >= 1 - 1 / self.n_classes_ - TIE:
            return Verdict(None, "error_too_high")
        return Verdict(self.learning_rate * (math.log((1 - error) / error) + math.log(self.n_classes_ - 1)))

    def factors(self, outputs: MemberOutputs, error: float, vote: float, has_rows: Floats) -> Floats:
        # Shrinking the right rows comes to the same as growing the wrong ones, and cannot overflow.
        return np.where(outputs.votes, math.exp(-min(vote, 500)), 1.0)
