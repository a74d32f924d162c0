"""AdaBoost.M1 (Freund and Schapire, 1996), with Weka's stopping and redrawing rules."""

import math
from typing import ClassVar

from ensemble.base.estimator import configurable
from ensemble.core.arrays import Floats
from ensemble.meta.boosting.booster import Booster
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.boosting.trainer import Trainer
from ensemble.meta.boosting.weight_update import reweighted

_NEGLIGIBLE = 1e-6
"""Weka takes numbers this close for equal."""


@configurable
class AdaBoostM1(Booster, native=True):
    """Boosting with Weka's numbers. Each member must get more than half of the weight right."""

    redraw_on: ClassVar[str] = "zero_error"

    def boost(self, weight: Floats, trainer: Trainer) -> Stage:
        member = trainer.fit(weight)
        error = member.error
        if error < _NEGLIGIBLE:
            return Stage(member, stop="zero_error")
        if 0.5 - error < _NEGLIGIBLE:
            return Stage(member, stop="error_too_high")
        odds = (1 - error) / error  # The paper's 1/β. It shrinks the right rows, which is the same once normalised.
        return Stage(member, vote=math.log(odds), weight=reweighted(weight, member.wrong, if_wrong=odds))
