"""Models as JSON and raw arrays. A model's declared fields say what is saved, and what may be read back."""

import functools
import json
import math
import types
import typing
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ensemble.base.adapter import ForeignClassifier
from ensemble.base.estimator import clone
from ensemble.base.model import Model
from ensemble.core.parameters import once_per_class, parameters_of
from ensemble.data.schema import Schema
from ensemble.data.target import ClassTarget
from ensemble.learners.bayes.factors import Factors
from ensemble.learners.bayes.rounding import Rounding
from ensemble.meta.boosting.history import Round, Trace
from ensemble.meta.combiner import Voting
from ensemble.registry.types import BUILT_IN, name_of
from ensemble.storage.arrays import ArrayStore
from ensemble.storage.metadata import encode_target
from ensemble.storage.plug_ins import pickle_plug_in, unpickle_plug_in
from ensemble.storage.validation.models import check_learned
from ensemble.storage.validation.requirements import require
from ensemble.trees.structure import Tree

_TYPES: dict[str, type] = BUILT_IN | {"adapter": ForeignClassifier}
_TYPE_NAMES = {kind: name for name, kind in _TYPES.items()}
_PARTS: dict[str, type] = {
    kind.__name__: kind for kind in (Schema, ClassTarget, Tree, Factors, Rounding, Round, Trace, Voting)
}
"""What a plug-in that inherits from a built-in model has learned, beside other models."""
_DERIVED = {"takes_coded_arrays_", "estimators_", "_combiner", "_setback", "_reading"}


class Catalogue:
    """Numbers each schema, or each target, once for all the members that have it."""

    def __init__(self, encode: Callable[[Any], dict[str, Any]], identity: Callable[[Any], object]) -> None:
        self._encode, self._identity = encode, identity
        self._by_text: dict[str, int] = {}
        self._by_identity: dict[int, tuple[int, Any]] = {}

    def number(self, value: Any) -> int:
        if (key := id(self._identity(value))) not in self._by_identity:
            text = json.dumps(self._encode(value))
            self._by_identity[key] = self._by_text.setdefault(text, len(self._by_text)), value
        return self._by_identity[key][0]

    def entries(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self._by_text))


class Encoder:
    def __init__(self) -> None:
        self.arrays = ArrayStore()
        self.schemas = Catalogue(attrs.asdict, lambda schema: schema)
        self.targets = Catalogue(encode_target, lambda target: target.classes)
        self.plug_ins: set[str] = set()

    def model(self, model: Any) -> dict[str, Any]:
        if type(model) not in _TYPE_NAMES:
            return self._plug_in(model)
        saved: dict[str, Any] = {"type": _TYPE_NAMES[type(model)]}
        if type(model) is ForeignClassifier:
            saved["learner"] = self.model(model.learner)
        else:
            saved["parameters"] = {name: self._parameter(one) for name, one in model.get_params(deep=False).items()}
        if model.__sklearn_is_fitted__():
            fields = [name for name in _learned_fields(type(model)) if name in vars(model)]
            saved["learned"] = {name: self.learned(vars(model)[name]) for name in fields}
            saved["coded_arrays"] = model.takes_coded_arrays_
        return saved

    def learned(self, value: Any) -> Any:
        if isinstance(value, Model):
            return self.model(value)
        if isinstance(value, Schema | ClassTarget):
            return (self.schemas if isinstance(value, Schema) else self.targets).number(value)
        if isinstance(value, np.ndarray):
            return self.arrays.add(value)
        if _is_record(type(value)):
            return {name: self.learned(getattr(value, name)) for name in _hints(type(value))}
        if isinstance(value, Trace):  # It holds the training rows' classes, which stay private.
            return []
        if isinstance(value, list):
            return [self.learned(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    def _parameter(self, value: Any) -> Any:
        if hasattr(value, "fit"):
            return self.model(clone(value))
        if isinstance(value, tuple | dict):
            return {type(value).__name__: self._parameter(list(value.items() if isinstance(value, dict) else value))}
        if isinstance(value, list | np.ndarray):
            return [self._parameter(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _plug_in(self, plug_in: Any) -> dict[str, Any]:
        self.plug_ins.add(name_of(type(plug_in)))
        pickled, parts = pickle_plug_in(plug_in, _is_saved_as_data)
        return {
            "type": "pickle",
            "pickle": self.arrays.add(np.frombuffer(pickled, np.uint8)),
            "parts": [["Model" if isinstance(one, Model) else type(one).__name__, self.learned(one)] for one in parts],
        }


@attrs.define
class Decoder:
    """Raises ValueError, TypeError or LookupError for anything that `Encoder` could not have written."""

    arrays: ArrayStore
    schemas: list[Schema]
    targets: list[ClassTarget]
    trusted: bool

    def model(self, saved: dict[str, Any]) -> Any:
        if saved["type"] == "pickle":
            require(self.trusted, "it holds a plug-in that it does not declare")
            parts = [self._learned(part, Model if kind == "Model" else _PARTS[kind]) for kind, part in saved["parts"]]
            return unpickle_plug_in(self.arrays.read(saved["pickle"]).tobytes(), parts)
        require(saved["type"] in _TYPES, f"it holds the unknown model type {str(saved['type'])[:50]!r}")
        if (kind := _TYPES[saved["type"]]) is ForeignClassifier:
            model = kind(self.model(saved["learner"]))
        else:
            require(saved["parameters"].keys() <= parameters_of(kind).keys(), "a parameter is unknown")
            model = kind(**{name: self._parameter(value) for name, value in saved["parameters"].items()})
        if "learned" in saved:
            fields = _learned_fields(kind)
            vars(model).update({name: self._learned(one, fields[name]) for name, one in saved["learned"].items()})
            model.takes_coded_arrays_ = bool(saved["coded_arrays"])
            model.check_parameters()
            check_learned(model)
        return model

    def _parameter(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._parameter(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "type" in value:
            return self.model(value)
        return dict(self._parameter(value["dict"])) if "dict" in value else tuple(self._parameter(value["tuple"]))

    def _learned(self, value: Any, hint: Any) -> Any:
        if hint in (int, bool, float, str):
            require(hint is float or type(value) is hint, "a value is of the wrong kind")
            return hint(value)
        origin, arguments = _origin_and_arguments(hint)
        if origin is np.ndarray:
            return self.arrays.read(value)
        if hint is Model:
            return self.model(value)
        if hint in (Schema, ClassTarget):
            return (self.schemas if hint is Schema else self.targets)[value]
        if hint is Trace:
            return Trace()
        if origin in (typing.Union, types.UnionType):
            return None if value is None else self._learned(value, arguments[0])
        if origin is typing.Literal:
            require(value in arguments, "a word is unknown")
            return value
        if origin is list:
            return [self._learned(item, arguments[0]) for item in value]
        return hint(**{name: self._learned(value[name], inner) for name, inner in _hints(hint).items()})


def _is_saved_as_data(found: Any) -> bool:
    """Not if a plug-in has given one of our models an attribute of its own, which only a pickle would keep."""
    if type(found) in _TYPE_NAMES:
        return vars(found).keys() <= attrs.fields_dict(type(found)).keys() | _DERIVED
    return type(found) in _PARTS.values()


@functools.cache
def _origin_and_arguments(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    origin = typing.get_origin(hint) or hint
    return np.ndarray if origin is NDArray else origin, typing.get_args(hint)


@once_per_class
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


@once_per_class
def _learned_fields(kind: type) -> dict[str, Any]:
    return {field.name: _hints(kind)[field.name] for field in attrs.fields(kind) if not field.init}


def _is_record(kind: Any) -> bool:
    return hasattr(kind, "_fields") or attrs.has(kind)
