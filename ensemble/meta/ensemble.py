"""What boosters, bags and votes share, whatever they predict."""

import copy
import textwrap
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from ensemble.base.adapter import adapt, original
from ensemble.base.estimator import Estimator, configurable, learned
from ensemble.base.model import Model
from ensemble.core.arrays import Array, Floats
from ensemble.core.errors import InputError
from ensemble.core.parameters import parameter
from ensemble.core.scores import as_shares
from ensemble.data.table import Table
from ensemble.meta.combiner import Combiner

MAX_MEMBERS = 1_000_000
_MEMBERS_SHOWN = 10
_LINES_SHOWN = 40


def size_parameter(default: int, doc: str, *, positional: bool = False) -> Any:
    return parameter(default, doc, least=1, most=MAX_MEMBERS, positional=positional)


@configurable
class Ensemble(Model):
    n_jobs: int | None = parameter(-1, "The most threads to use; -1 for all cores. It never changes a result.")

    members_: list[Model] = learned()
    """Foreign ones are inside their adapters. `estimators_` has them bare, unless one refused its sample."""
    estimator_weights_: Floats = learned()

    def combiner(self, size: int) -> Combiner:
        """How the first `size` members vote."""
        raise NotImplementedError

    @property
    def combiner_(self) -> Combiner:
        """How all the members vote."""
        self._require_fitted()
        if "_combiner" not in vars(self):
            self._build_combiner()
        return self._combiner

    def _build_combiner(self) -> Self:
        """Make `combiner_` and `estimators_` anew from `members_` and `estimator_weights_`."""
        self._combiner, self.estimators_ = self.combiner(len(self.members_)), list(map(original, self.members_))
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the combiner, whose packed trees would double it."""
        return {name: value for name, value in vars(self).items() if name != "_combiner"}

    def take_coded_arrays(self, coded: bool) -> None:
        super().take_coded_arrays(coded)
        for member in self.members_:
            member.take_coded_arrays(coded)

    @property
    def is_thread_safe(self) -> bool:
        return self.is_native and all(part is None or adapt(part).is_thread_safe for part in self._parts().values())

    def check_parameters(self) -> None:
        super().check_parameters()
        for part in self._parts().values():
            if isinstance(part, Estimator):
                part.check_parameters()

    def raw_predict(self, X: Table) -> Floats:
        return self.combiner_.raw_outputs(self.combiner_.scores(X))

    def predict_coded(self, X: Table) -> Array:
        return self.target_.best(self.combiner_.scores(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """What `predict` gives with one member, with two, and so on."""
        return (self.target_.decode(coded) for coded in self.staged_predict_coded(self.conform(X)))

    def staged_predict_coded(self, X: Table) -> Iterator[Array]:
        return (self.target_.best(scores) for _, scores in self._stages(X))

    @property
    def feature_importances_(self) -> Floats:
        """The members' importances, weighted by their votes."""
        combiner = self.combiner_
        pairs: Any = zip(combiner.members, combiner.weights, strict=True)
        return as_shares(np.sum([abs(weight) * member.feature_importances_ for member, weight in pairs], axis=0))

    def truncated(self, n_estimators: int) -> Self:
        """The model that a fit with fewer members would have given."""
        self._require_fitted()
        if not hasattr(self, "n_estimators"):
            raise InputError(f"A {type(self).__name__} cannot be truncated. Fit one with fewer estimators.")
        shorter = copy.copy(self).set_params(n_estimators=n_estimators)
        shorter.check_parameters()
        shorter.members_ = self.members_[:n_estimators]
        shorter.estimator_weights_ = self.estimator_weights_[:n_estimators]
        return shorter._build_combiner()

    def describe(self) -> str:
        parts = []
        for number, (member, weight) in enumerate(
            zip(self.members_[:_MEMBERS_SHOWN], self.estimator_weights_, strict=False), 1
        ):
            lines = member.describe().splitlines()
            more = [f"... {len(lines) - _LINES_SHOWN:,} more lines"] if len(lines) > _LINES_SHOWN else []
            body = textwrap.indent("\n".join(lines[:_LINES_SHOWN] + more), "    ")
            parts.append(f"Member {number}, vote {weight:.4g}\n{body}")
        if (more_members := len(self.members_) - _MEMBERS_SHOWN) > 0:
            parts.append(f"... and {more_members:,} more members, in `estimators_`")
        return "\n".join(parts)

    def _stages(self, X: Table) -> Iterator[tuple[Combiner, Floats]]:
        first = self.combiner(1)  # A booster's lone member votes in its own way.
        for position, scores in enumerate(self.combiner_.running_scores(X)):
            yield (self.combiner_, scores) if position else (first, first.scores(X))
