"""Schemas and targets as JSON."""

from typing import Any

import numpy as np

from ensemble.core.errors import InputError
from ensemble.data.labels import Labels
from ensemble.data.schema import Column, Schema
from ensemble.data.target import ClassTarget
from ensemble.storage.validation.requirements import require

_CLASS_DTYPES = ("str", "object", "bool", "int", "uint", "float")


def decode_schema(saved: dict[str, Any]) -> Schema:
    return Schema(map(_column, saved["columns"]), bool(saved["named"]))


def _column(saved: dict[str, Any]) -> Column:
    require(saved["decimal"] in (None, ".", ","), "a decimal mark is unknown")
    return Column(
        str(saved["name"]),
        None if saved["labels"] is None else tuple(map(str, saved["labels"])),
        saved["date_format"] and str(saved["date_format"]),
        float(saved["weight"]),
        saved["decimal"],
        str(saved["unit"]),
    )


def encode_target(target: ClassTarget) -> dict[str, Any]:
    classes, labels = target.classes, target.classes.tolist()
    if all(isinstance(label, bytes) for label in labels):
        return {"kind": "classes", "dtype": "bytes", "labels": [label.decode("latin-1") for label in labels]}
    if not all(isinstance(label, str | int | float) for label in labels) or classes.dtype.kind in "mM":
        raise InputError(f"A model file holds classes that are text, numbers or booleans, not {classes[0]!r}.")
    return {"kind": "classes", "dtype": "str" if classes.dtype.kind in "UT" else classes.dtype.name, "labels": labels}


def decode_target(saved: dict[str, Any]) -> ClassTarget:
    dtype, labels = saved["dtype"], saved["labels"]
    require(saved["kind"] == "classes", "a target is of an unknown kind")
    require(labels and all(isinstance(label, str | int | float) for label in labels), "bad classes")
    if dtype == "bytes":
        return ClassTarget(Labels([], np.array([label.encode("latin-1") for label in labels])).classes)
    require(dtype.isalnum() and dtype.startswith(_CLASS_DTYPES), "bad classes")
    return ClassTarget(Labels([], np.array(labels, dtype=dtype)).classes)
