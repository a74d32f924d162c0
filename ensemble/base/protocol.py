"""The contract of a base learner."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class BaseClassifier(Protocol):
    """Anything that can be fitted and can predict.

    A learner whose `fit` names `sample_weight` is reweighted, and any other is resampled.
    `predict_proba` is needed only where probabilities are combined.
    """

    def fit(self, X: Any, y: Any) -> Any: ...

    def predict(self, X: Any) -> Any: ...


def takes_weights(learner: BaseClassifier) -> bool:
    return _names_sample_weight(getattr(learner.fit, "__func__", learner.fit))


@functools.lru_cache(maxsize=64)
def _names_sample_weight(fit: Callable[..., Any]) -> bool:
    return "sample_weight" in inspect.signature(fit).parameters
