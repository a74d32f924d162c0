"""The rule for ties."""

from ensemble.core.arrays import Floats
from ensemble.jit.decorators import inlined

TIE = 1e-12
"""Of candidates this close to the best, the first wins."""


@inlined
def first_best(scores: Floats) -> int:
    """The position of the first score that ties with the highest."""
    highest, position, passed_over = scores[0], 0, True
    for at in range(1, len(scores)):
        highest = max(highest, scores[at])
    for at in range(len(scores) - 1):  # Counting spares a branch that could not be predicted.
        passed_over &= scores[at] < highest - TIE
        position += passed_over
    return position
