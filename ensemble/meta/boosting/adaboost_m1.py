"""AdaBoost.M1 (Freund and Schapire, 1996), with Weka's stopping and redrawing rules."""

import math
from typing import ClassVar

import numpy as np

from ensemble.base.estimator import configurable
from ensemble.core.arrays import Floats
from ensemble.meta.boosting.booster import Booster, Verdict
from ensemble.meta.boosting.history import StopReason
from ensemble.meta.combiner import MemberOutputs

_NEGLIGIBLE = 1e-6
"""Weka takes numbers this close for equal."""


@configurable
class AdaBoostM1(Booster, native=True):
    """Boosting with Weka's numbers. Each member must get more than half of the weight right."""

    redraw_on: ClassVar[StopReason] = "zero_error"

    def judge(self, error: float) -> Verdict:
        if error < _NEGLIGIBLE:
            return Verdict(None, "zero_error")
        if 0.5 - error < _NEGLIGIBLE:
            return Verdict(None, "error_too_high")
        return Verdict(math.log((1 - error) / error))

    def factors(self, outputs: MemberOutputs, error: float, vote: float, has_rows: Floats) -> Floats:
        return np.where(outputs.votes, 1.0, (1 - error) / error)
