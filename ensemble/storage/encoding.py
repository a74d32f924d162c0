"""Models as JSON and raw arrays. A model's declared fields say what is saved, and what may be read back."""

import math
import types
import typing
from typing import Any

import attrs
import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.base.model import Model
from ensemble.core.arrays import Array
from ensemble.core.parameters import once_per_class, parameters_of
from ensemble.data.schema import Schema
from ensemble.data.target import ClassTarget
from ensemble.registry.types import BUILT_IN, name_of
from ensemble.storage.validation import check_learned, require
from ensemble.trees.structure import NODE

_DTYPES: dict[str, np.dtype] = {
    "float64": np.dtype("<f8"),
    "int32": np.dtype("<i4"),
    "int64": np.dtype("<i8"),
    "node": NODE,
}
_UNSAVED = ("target_", "schema_", "trace_")
"""The first two are saved once for all members. A trace holds the training rows' classes, which stay private."""


class Encoder:
    def __init__(self) -> None:
        self.arrays = bytearray()

    def model(self, model: Any) -> dict[str, Any]:
        parameters = {name: self._parameter(value) for name, value in model.get_params(deep=False).items()}
        learned = {
            name.replace("members_", "estimators_"): self._learned(vars(model)[name])
            for name in _learned_fields(type(model))
            if name in vars(model)
        }
        return {"type": name_of(type(model)), "parameters": parameters, "learned": learned}

    def _parameter(self, value: Any) -> Any:
        if isinstance(value, Classifier):
            return self.model(type(value)(**value.get_params(deep=False)))
        if isinstance(value, tuple | dict):
            return {type(value).__name__: self._parameter(list(value.items() if isinstance(value, dict) else value))}
        if isinstance(value, list | np.ndarray):
            return [self._parameter(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _learned(self, value: Any) -> Any:
        if isinstance(value, Classifier):
            return self.model(value)
        if isinstance(value, np.ndarray):
            name = next(name for name, dtype in _DTYPES.items() if dtype == value.dtype)
            reference = {"dtype": name, "shape": value.shape, "offset": len(self.arrays)}
            self.arrays += value.tobytes() + bytes(-value.nbytes % 8)
            return reference
        if _is_record(type(value)):
            return {name: self._learned(getattr(value, name)) for name in _hints(type(value))}
        if isinstance(value, list):
            return [self._learned(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value


@attrs.define
class Decoder:
    """Raises ValueError, TypeError or LookupError for anything that `Encoder` could not have written."""

    arrays: bytearray
    schema: Schema
    classes: Array
    _bytes_read: int = 0

    def model(self, saved: dict[str, Any]) -> Classifier:
        model = self._unfitted(saved)
        fields = _learned_fields(type(model))
        learned = {name.replace("estimators_", "members_"): value for name, value in saved["learned"].items()}
        vars(model).update({name: self._learned(value, fields[name]) for name, value in learned.items()})
        model.target_, model.schema_ = ClassTarget(self.classes), self.schema
        check_learned(model)
        return model

    def _unfitted(self, saved: dict[str, Any]) -> Classifier:
        require(saved["type"] in BUILT_IN, f"it holds the unknown model type {str(saved['type'])[:50]!r}")
        kind = BUILT_IN[saved["type"]]
        require(saved["parameters"].keys() <= parameters_of(kind).keys(), "a parameter is unknown")
        return kind(**{name: self._parameter(value) for name, value in saved["parameters"].items()})

    def _parameter(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._parameter(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "type" in value:
            return self._unfitted(value)
        return dict(self._parameter(value["dict"])) if "dict" in value else tuple(self._parameter(value["tuple"]))

    def _learned(self, value: Any, hint: Any) -> Any:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if hint is Model:
            return self.model(value)
        if origin in (typing.Union, types.UnionType):
            return None if value is None else self._learned(value, arguments[0])
        if origin is typing.Literal:
            require(value in arguments, "a word is unknown")
            return value
        if origin is list:
            return [self._learned(item, arguments[0]) for item in value]
        if _is_record(hint):
            return hint(**{name: self._learned(value[name], inner) for name, inner in _hints(hint).items()})
        if hint in (int, bool, float, str):
            require(hint is float or type(value) is hint, "a value is of the wrong kind")
            return hint(value)
        dtype, shape = _DTYPES[value["dtype"]], value["shape"]
        require(
            len(shape) in (1, 2) and min(*shape, value["offset"]) >= 0 == value["offset"] % 8, "an array is misplaced"
        )
        self._bytes_read += math.prod(shape) * dtype.itemsize
        require(self._bytes_read <= len(self.arrays), "its arrays overlap")
        return np.frombuffer(self.arrays, dtype, math.prod(shape), value["offset"]).reshape(shape)


@once_per_class
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


@once_per_class
def _learned_fields(kind: type) -> dict[str, Any]:
    return {
        field.name: _hints(kind)[field.name]
        for field in attrs.fields(kind)
        if not field.init and field.name not in _UNSAVED
    }


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (hasattr(kind, "_fields") or attrs.has(kind))
