"""Parameters, each declared once as an attrs field. Validation, YAML, the JSON Schema and the docs read them here."""

import functools
import math
import numbers
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs
import numpy as np

from ensemble.core.errors import InputError, quoted, suggestion

_PLACES = {"estimator": -3, "n_estimators": -2, "learning_rate": -1, "random_state": 1, "n_jobs": 2}
_NOUNS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    dict: "a mapping",
    type(None): "null",
}


def parameter(default: Any, doc: str, *, positional: bool = False, **bounds: float) -> Any:
    """Declare a parameter. Its annotation gives its type; `least`, `above`, `most` and `below` bound a number."""
    return attrs.field(default=default, kw_only=not positional, metadata={"doc": doc, "bounds": bounds})


def parameter_like(declaring: type, name: str, default: Any) -> Any:
    """Declare a parameter that is handed on to another class, with that one's description and bounds."""
    return attrs.field(default=default, kw_only=True, metadata=attrs.fields_dict(declaring)[name].metadata)


@attrs.frozen
class Parameter:
    name: str
    kinds: tuple[Any, ...]
    """The types that it accepts, with the members of a `Literal` as plain strings."""
    default: Any
    doc: str = ""
    least: float | None = None
    above: float | None = None
    most: float | None = None
    below: float | None = None

    @property
    def choices(self) -> list[str]:
        return [kind for kind in self.kinds if isinstance(kind, str)]

    @property
    def takes_model(self) -> bool:
        return any(isinstance(kind, type) and hasattr(kind, "fit") for kind in self.kinds)

    @property
    def item(self) -> Parameter | None:
        """What each element must be, if this parameter accepts a list."""
        lists = [kind for kind in self.kinds if typing.get_origin(kind) in (list, tuple)]
        return attrs.evolve(self, kinds=_alternatives(typing.get_args(lists[0])[0])) if lists else None

    @property
    def expected(self) -> str:
        """What it accepts, in words."""
        bounds = {"above": self.above, "at least": self.least, "at most": self.most, "below": self.below}
        within = " and ".join(f"{word} {bound:,}" for word, bound in bounds.items() if bound is not None)
        nouns = [
            f"{_NOUNS[kind]} ({within})" if kind in (int, float) and within else _NOUNS[kind]
            for kind in self.kinds
            if kind in _NOUNS
        ]
        lists = [f"a list, each {self.item.expected}"] if self.item else []
        return " or ".join([*self.choices, *["a model"] * self.takes_model, *nouns, *lists])

    def accepts(self, value: Any) -> bool:
        if isinstance(value, str):
            return str in self.kinds or value in self.choices
        if isinstance(value, bool | np.bool_):
            return bool in self.kinds
        if isinstance(value, numbers.Real):
            fits = float in self.kinds or (int in self.kinds and isinstance(value, numbers.Integral))
            return fits and self._in_range(value)
        if isinstance(value, list | tuple | np.ndarray):
            return (item := self.item) is not None and all(map(item.accepts, value))
        if value is None or isinstance(value, Mapping):
            return (type(None) if value is None else dict) in self.kinds
        return self.takes_model and not isinstance(value, type) and _is_learner(value)

    def hint(self, value: Any) -> str:
        """The nearest choice, where there are too many to see it at a glance."""
        return f" {suggestion(value, self.choices)}" if isinstance(value, str) and len(self.choices) > 3 else ""

    def _in_range(self, number: Any) -> bool:
        return bool(
            abs(number) < math.inf
            and (self.least is None or number >= self.least)
            and (self.above is None or number > self.above)
            and (self.most is None or number <= self.most)
            and (self.below is None or number < self.below)
        )


def once_per_class[Function: Callable[..., Any]](function: Function) -> Function:
    """`functools.cache`, whose own annotations do not accept classes as arguments."""
    return typing.cast(Function, functools.cache(function))


@once_per_class
def parameters_of(declaring: type) -> dict[str, Parameter]:
    """The parameters of an attrs class, by name. Those that say most about a model come first."""
    hints = typing.get_type_hints(declaring)
    return {
        field.name: Parameter(field.name, _alternatives(hints.get(field.name, Any)), field.default, **_notes(field))
        for field in sorted(attrs.fields(declaring), key=lambda field: _PLACES.get(field.name, 0))
        if field.init
    }


def check_declared(holder: object) -> None:
    """Refuse the first value that its declaration does not allow. A plain attrs field allows anything."""
    for name, declared in parameters_of(type(holder)).items():
        if declared.doc and not declared.accepts(value := getattr(holder, name)):
            problem = f"{name} must be {declared.expected}, not {quoted(value)}.{declared.hint(value)}"
            raise InputError(f"{type(holder).__name__}: {problem}")


def _is_learner(value: object) -> bool:
    return hasattr(value, "fit") and (hasattr(type(value), "predict") or hasattr(value, "predict"))


def _notes(field: Any) -> dict[str, Any]:
    return {"doc": field.metadata.get("doc", ""), **field.metadata.get("bounds", {})}


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        return tuple(kind for member in typing.get_args(annotation) for kind in _alternatives(member))
    return typing.get_args(annotation) if origin is Literal else (dict if origin is dict else annotation,)
