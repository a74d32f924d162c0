"""What passes between the boosting loop and an algorithm: a trained member goes in, and a stage comes out."""

from typing import NamedTuple

from ensemble.base.model import Model
from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.meta.combiner import MemberOutputs


class Member(NamedTuple):
    """A fitted base learner, and how it does on all the training rows."""

    model: Model
    error: float
    """ε: the share of the weight on the rows that it gets wrong."""
    wrong: Flags
    outputs: MemberOutputs
    n_rows: int
    """How many it was trained on."""

    @property
    def predicted(self) -> Ints:
        """[row]: positions in `Trainer.classes`."""
        return self.outputs.prediction[self.outputs.group]

    @property
    def votes(self) -> Floats:
        """[row, class]: what it adds to the scores, before its stage's `vote` multiplies that."""
        return self.outputs.votes[self.outputs.group]


class Stage(NamedTuple):
    """One round's outcome."""

    member: Member
    vote: float | None = None
    """The estimator weight β. A member that gets none is discarded, unless it is the first."""
    weight: Floats | None = None
    """The rows' weights for the next round."""
    stop: str | None = None
    """Why there is to be no next round."""
