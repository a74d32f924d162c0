"""For authors of learners and boosters: checks of the laws, and Hypothesis strategies for data and weights."""

from typing import Any

from ensemble.testing.booster_check import check_booster
from ensemble.testing.classifier_check import check_classifier

__all__ = ["check_booster", "check_classifier", "datasets", "tables", "weights"]


def __getattr__(name: str) -> Any:
    """The strategies need Hypothesis, which `check_classifier` does not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ensemble.testing import strategies

    return getattr(strategies, name)
