"""scikit-learn's estimator interface for attrs classes, without importing scikit-learn."""

import copy
import functools
import html
import sys
from typing import Any, Literal, Self, dataclass_transform

import attrs

from ensemble.core.errors import InputError, suggestion
from ensemble.core.parameters import check_declared, once_per_class, parameter, parameters_of

_UNCHANGED = "$UNCHANGED$"
"""As scikit-learn spells it."""
_PLAIN = (type(None), str, int, float, bool)


def learned(*, init: Literal[False] = False) -> Any:
    """Declare an attribute that `fit` sets."""
    return attrs.field(init=init)


@dataclass_transform(eq_default=False, field_specifiers=(attrs.field, learned))
def configurable[Declared: type](declared: Declared) -> Declared:
    """Give a class a constructor that stores the parameters declared in it with `parameter`."""
    return attrs.define(declared, slots=False, eq=False, repr=False, on_setattr=attrs.setters.NO_OP)


class NotFittedError(InputError, AttributeError):
    """A model was used before `fit`."""


@configurable
class Estimator:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in parameters_of(type(self))}
        for name, part in self._parts().items() if deep else ():
            params[name] = part
            if hasattr(part, "get_params") and not isinstance(part, type):
                params |= {f"{name}__{inner}": value for inner, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if inner and self._parts().get(name) is not None:
                self._parts()[name].set_params(**{inner: params[key]})
            elif not inner and name in parameters_of(type(self)):
                setattr(self, name, params[key])
            elif name in parameters_of(type(self)):
                raise InputError(f"To set {key}, first give {type(self).__name__} its `{name}`.")
            else:
                raise InputError(
                    f"{type(self).__name__} has no parameter {key!r}. {suggestion(key, self.get_params())}"
                )
        return self

    def check_parameters(self) -> None:
        """Raise `InputError` for a value that cannot be used. `fit` calls this; the constructor does not."""
        check_declared(self)

    def _parts(self) -> dict[str, Any]:
        """The learners inside this one, under the names that `get_params` gives them."""
        return {}

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = _shared_not_fitted_error() if "sklearn.exceptions" in sys.modules else NotFittedError
            raise error(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True), input_tags=InputTags(allow_nan=True))

    def get_metadata_routing(self) -> Any:
        """Whether `fit` and `score` want weights, where scikit-learn routes them. Until that is said, it refuses."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):  # The name under which scikit-learn's `clone` copies it.
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None = _UNCHANGED) -> Self:
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None = _UNCHANGED) -> Self:
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        import sklearn

        if not sklearn.get_config()["enable_metadata_routing"]:
            raise RuntimeError("Requests need routing: call sklearn.set_config(enable_metadata_routing=True) first.")
        self._metadata_request: Any = self.get_metadata_routing()
        if alias != _UNCHANGED:
            getattr(self._metadata_request, method).add_request(param="sample_weight", alias=alias)
        return self

    def __repr__(self) -> str:
        shown = {name: repr(getattr(self, name)) for name in parameters_of(type(self))}
        changed = [
            name for name, declared in parameters_of(type(self)).items() if shown[name] != repr(declared.default)
        ]
        return f"{type(self).__name__}({', '.join(f'{name}={shown[name]}' for name in changed)})"

    def _repr_html_(self) -> str:
        title = f"<code>{html.escape(repr(self))}</code>"
        if not self.__sklearn_is_fitted__():
            return f"{title} <em>not fitted</em>"
        body = f"<pre style='max-height: 30em; overflow: auto'>{html.escape(str(self))}</pre>"
        return f"<details open><summary>{title}</summary>{body}</details>"


def seed_parameter() -> Any:
    return parameter(1, "The seed. The same seed gives the same model; null draws a new one at each fit.")


def clone[Learner](learner: Learner) -> Learner:
    """Return an unfitted copy that shares nothing with `learner`."""
    if isinstance(learner, Estimator) and declares_parameters(type(learner)):
        given = {name: getattr(learner, name) for name in parameters_of(type(learner))}
        return type(learner)(**{name: one if type(one) in _PLAIN else clone(one) for name, one in given.items()})
    if type(learner) in (list, tuple):
        return type(learner)(map(clone, learner))  # type: ignore[call-arg, call-overload]
    return learner.__sklearn_clone__() if hasattr(learner, "__sklearn_clone__") else copy.deepcopy(learner)


def reseed(learner: Any, seed: int) -> None:
    if hasattr(learner, "random_state"):
        learner.random_state = seed
    if hasattr(learner, "get_params") and (not isinstance(learner, Estimator) or learner._parts()):
        nested = [name for name in learner.get_params() if name.endswith("__random_state")]
        learner.set_params(**{name: (seed + offset) % 2**32 for offset, name in enumerate(nested, 1)})


@once_per_class
def declares_parameters(kind: type) -> bool:
    """Whether a class's constructor is one that `configurable` made."""
    maker = next(base for base in kind.__mro__ if "__init__" in vars(base))
    return issubclass(kind, Estimator) and "__attrs_attrs__" in vars(maker)


@functools.cache
def _shared_not_fitted_error() -> type[NotFittedError]:
    """An error that both `except` clauses catch, ours and scikit-learn's."""
    bases = (NotFittedError, sys.modules["sklearn.exceptions"].NotFittedError)
    return type("NotFittedError", bases, {"__reduce__": lambda error: (NotFittedError, error.args)})
