"""SAMME (Zhu, Rosset, Zou and Hastie, 2006)."""

import math
from collections.abc import Collection
from typing import Any, ClassVar

from ensemble.base.estimator import configurable
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Floats
from ensemble.core.parameters import parameter
from ensemble.core.ties import TIE
from ensemble.learners.decision_stump import DecisionStump
from ensemble.meta.boosting.booster import Booster, rounds_parameter
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.boosting.trainer import Trainer
from ensemble.meta.boosting.weight_update import reweighted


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

    @property
    def unclaimed_laws(self) -> Collection[str]:
        return () if self.learning_rate == 1 else ("no_edge_left",)

    def boost(self, weight: Floats, trainer: Trainer) -> Stage:
        member = trainer.fit(weight)
        error, n_classes = member.error, self.n_classes_
        if error == 0:  # The formula's vote is infinite. This one outweighs all the others together.
            vote, stop = 1 + sum(record.vote for record in self.history_), "zero_error"
        elif error >= 1 - 1 / n_classes - TIE:
            return Stage(member, stop="error_too_high")
        else:
            vote, stop = self.learning_rate * (math.log((1 - error) / error) + math.log(n_classes - 1)), None
        # Shrinking the right rows comes to the same as growing the wrong ones, and cannot overflow.
        return Stage(member, vote, reweighted(weight, member.wrong, if_right=math.exp(-min(vote, 500))), stop)
