"""A saved model in words."""

import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.core.errors import quoted
from ensemble.core.text import aligned, printable
from ensemble.data.profile import schema_lines
from ensemble.storage.model_file import reading_of

_COLUMNS_SHOWN = 10


def model_text(model: Classifier) -> str:
    """What the model predicts and from what, the columns that matter most, and what it learned."""
    target = reading_of(model).target
    classes = printable(
        f"Predicts {quoted(target) if target else 'the classes'}: {', '.join(map(str, model.classes_))}"
    )
    parts = ["\n".join([classes, *schema_lines(model.schema_)])]
    if (importances := getattr(model, "feature_importances_", np.zeros(0))).any():
        strongest = [at for at in np.argsort(-importances, kind="stable")[:_COLUMNS_SHOWN] if importances[at]]
        parts.append(
            aligned(
                [["column", "importance"], *([model.schema_.names[at], f"{importances[at]:.3f}"] for at in strongest)]
            )
        )
    return "\n\n".join([*parts, str(model)])
