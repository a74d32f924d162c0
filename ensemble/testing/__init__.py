"""For authors of plug-ins: a check of the protocol's laws, and Hypothesis strategies for data and weights."""

from typing import Any

from ensemble.testing.checks import check_classifier

__all__ = ["check_classifier", "datasets", "tables", "weights"]


def __getattr__(name: str) -> Any:
    """The strategies need Hypothesis, which the check does not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ensemble.testing import strategies

    return getattr(strategies, name)
