"""What every model shares, whatever it predicts."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ensemble.base.estimator import Estimator, clone, configurable, learned, reseed
from ensemble.base.protocol import takes_weights
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import InputError
from ensemble.core.parameters import once_per_class
from ensemble.data.array import unwrapped
from ensemble.data.convert import as_table
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.schema import Schema
from ensemble.data.table import Table
from ensemble.data.target import Target, target_of
from ensemble.data.weights import as_weights, note_counts
from ensemble.jit.threads import stop_if_abandoned, thread_limit

_ANSWERING = ("fit", "conform", "predict", "predict_proba", "predict_coded", "raw_predict", "probabilities")


@configurable
class Model(Estimator):
    """`fit` and `predict` check and convert what users pass. The methods that they call trust their arguments."""

    schema_: Schema = learned()
    target_: Target = learned()

    is_native: ClassVar[bool] = False
    """Declared as `class Own(Model, native=True)`, and not inherited. Ensembles use such a class without the adapter:
    it codes y as it is given, changes none of its input, and may be fitted on several threads at once."""
    takes_coded_arrays_ = True
    """Whether a numeric array holds label positions, as the training `Table` did, even where labels are numbers."""

    def __init_subclass__(cls, *, native: bool = False, **others: Any) -> None:
        super().__init_subclass__(**others)
        cls.is_native = native
        if "class_codes" in vars(cls):  # Ignoring it would change predictions without a word.
            raise InputError(f"{cls.__name__} defines `class_codes`, which is never called. Name it `predict_coded`.")

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        """Fit checked data: no target is missing, and some weight is positive. `schema_` and `target_` are set."""
        raise NotImplementedError

    def raw_predict(self, X: Table) -> Floats:
        """[row, output], for a table under `schema_`."""
        raise NotImplementedError

    def predict_coded(self, X: Table) -> Array:
        """Each row's prediction, as `target_` codes it."""
        return self.target_.best(self.raw_predict(X))

    def predict_both(self, X: Table) -> tuple[Array, Floats]:
        """`predict_coded` and `raw_predict`."""
        raw = self.raw_predict(X)
        return self.target_.best(raw), raw

    def describe(self) -> str:
        """What was learned, for `print`."""
        return ""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table, array, nested list or data frame. Rows of weight 0 or with no target count as absent."""
        self.check_parameters()
        X = unwrapped(X)
        given = Dataset.of(X, y, sample_weight, copy=False)
        data = given.trainable()
        if sample_weight is not None:
            note_counts(data.X, data.y, data.weights)
        if data is not given:  # What was declared stays. What was only found in an absent row goes with it.
            data = data if isinstance(y, Labels) else data.without_unused_classes()
            data = data if isinstance(X, Table) else data.without_unused_labels()
        with self._threads():
            self.fit_checked(data.X, data.y, data.weights)
        self.take_coded_arrays(isinstance(X, Table))
        return self

    def take_coded_arrays(self, coded: bool) -> None:
        self.takes_coded_arrays_ = coded

    def fit_checked(self, X: Table, y: Labels, weight: Floats | None) -> Self:
        """`fit` without its checks, for an ensemble that has already made them."""
        self.adopt(X, y)
        try:
            self.learn(X, y, np.ones(len(X)) if weight is None else weight)
        except BaseException:
            del self.target_  # Half a model must not predict.
            raise
        return self

    def adopt(self, X: Table, y: Labels) -> None:
        """Begin a fit: take on the data's schema and target."""
        stop_if_abandoned()
        self.schema_, self.target_ = X.schema, target_of(y)

    def predict(self, X: Any) -> Array:
        """The prediction for each row."""
        with self._threads():
            coded = self.predict_coded(self.conform(X))
        return self.target_.decode(coded)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The target's default metric, such as accuracy, over the rows whose target is known."""
        table = self.conform(X)
        actual, weight = self.target_.encode(y, len(table)), as_weights(sample_weight, len(table))
        with self._threads():
            return self.target_.score(actual, self.predict_coded(table), weight)

    @property
    def accepts_weights(self) -> bool:
        return takes_weights(self)

    @property
    def is_thread_safe(self) -> bool:
        return self.is_native

    def as_native(self) -> Model | None:
        """This model, if it answers as the native class that it inherits from. Its insides may then be read."""
        return self if answers_natively(type(self)) else None

    def as_tree(self) -> Any:
        """The `Tree` whose leaves hold its raw outputs, or None."""
        return None

    def factory(self, X: Table) -> Factory:
        return Factory(self)

    def reseed(self, seed: int) -> None:
        reseed(self, seed)

    @property
    def n_features_in_(self) -> int:
        self._require_fitted()
        return len(self.schema_)

    @property
    def feature_names_in_(self) -> Array:
        self._require_fitted()
        if not self.schema_.named:
            raise AttributeError("The training data had no column names.")
        return np.array(self.schema_.names, dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: Any) -> None:
        """SHAP sets this to None, to silence scikit-learn. The schema alone says which names count."""

    def conform(self, X: Any) -> Table:
        """`X` as a table under `schema_`."""
        self._require_fitted()
        return as_table(X, self.schema_, owner=type(self).__name__, coded=self.takes_coded_arrays_)

    def _threads(self) -> Any:
        return thread_limit(getattr(self, "n_jobs", -1))

    def __sklearn_is_fitted__(self) -> bool:
        return "target_" in vars(self)

    def __str__(self) -> str:
        return f"{self!r}\n{self.describe()}".rstrip() if self.__sklearn_is_fitted__() else repr(self)


class Fitted(NamedTuple):
    model: Model
    leaves: Ints | None
    """If it is a tree, and found them as it grew: the leaves of the rows that were to be `placed`."""


class Factory:
    """Fits fresh copies of one learner, on views of one table."""

    def __init__(self, learner: Model) -> None:
        self.learner = learner

    def fit(
        self, X: Table, y: Labels, weight: Floats | None, seed: int | None = None, placed: Table | None = None
    ) -> Fitted:
        return Fitted(self._fresh(seed).fit_checked(X, y, weight), None)

    def _fresh(self, seed: int | None) -> Any:
        member = clone(self.learner)
        if seed is not None:
            member.reseed(seed % 2**32)
        return member


@once_per_class
def native_base(kind: type) -> type | None:
    return next((base for base in kind.__mro__ if vars(base).get("is_native")), None)


@once_per_class
def answers_natively(kind: type) -> bool:
    base = native_base(kind)
    return base is not None and all(getattr(kind, name, None) is getattr(base, name, None) for name in _ANSWERING)
