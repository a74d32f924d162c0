"""Saving and loading models. A file is data only: loading it runs no code and imports nothing. See docs/models.md."""

import json
import os
import zipfile
from typing import Any

import attrs
import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.core.arrays import Array
from ensemble.core.errors import InputError, located
from ensemble.core.files import replacing
from ensemble.core.version import __version__
from ensemble.data.labels import Labels
from ensemble.data.options import ReadOptions
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table
from ensemble.registry.types import BUILT_IN
from ensemble.storage.encoding import Decoder, Encoder
from ensemble.storage.validation import require

FORMAT = "ensemble-model"
FORMAT_VERSION = 1
_DOCUMENT, _ARRAYS = "model.json", "arrays.bin"

FilePath = str | os.PathLike[str]


@attrs.frozen
class Reading:
    """How the training file was read, and so how files to predict are."""

    options: ReadOptions = attrs.field(factory=ReadOptions)
    target: str | None = None


def reading_of(model: Classifier) -> Reading:
    """What a loaded model's file said, unless the model has since been fitted to other data."""
    schema, reading = vars(model).get("_reading", (None, None))
    return reading if schema is model.schema_ else Reading()


def check_savable(model: Any) -> None:
    """Refuse a model, fitted or not, that holds an outside plug-in."""
    if type(model) not in BUILT_IN.values():
        raise InputError(
            f"{type(model).__name__} is a plug-in, and a model file holds only Ensemble's own types, since loading one "
            "never runs outside code. Fit it in Python and save it with joblib.dump(model, path) instead."
        )
    for part in model._parts().values():
        if part is not None:
            check_savable(part)


def save_model(model: Any, path: FilePath, reading: Reading | None = None) -> None:
    """Write a fitted model to one file. Any earlier file stays whole until the new one is."""
    check_savable(model)
    model._require_fitted()
    for member in getattr(model, "estimators_", ()):
        check_savable(member)
    encoder, reading = Encoder(), reading or reading_of(model)
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "schema": attrs.asdict(model.schema_),
        "classes": _encoded_classes(model.target_.classes),
        "coded_arrays": model.takes_coded_arrays_,
        "reading": {"options": reading.options.given, "target": reading.target},
        "model": encoder.model(model),
    }
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, separators=(",", ":")))
        archive.writestr(zipfile.ZipInfo(_ARRAYS), encoder.arrays)


def is_model_file(path: FilePath) -> bool:
    """Whether a file starts as model files do, even if it is damaged further on."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as stream:
        start = stream.read(30 + len(_DOCUMENT))
    return start.startswith(b"PK") and start.endswith(_DOCUMENT.encode())


def load_model(path: FilePath) -> Any:
    """Read a model that `save_model` or `ensemble train` wrote."""
    if not os.path.isfile(path):
        raise located(path, None, "There is no such model file. `ensemble train` writes one.")
    if not is_model_file(path):
        raise located(path, None, "This is not a model file. `ensemble train` writes one.")
    try:
        with zipfile.ZipFile(path) as archive:
            require(all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist()), "it is compressed")
            document, arrays = json.loads(archive.read(_DOCUMENT)), bytearray(archive.read(_ARRAYS))
        require(document["format"] == FORMAT, "it names another format")
        if (version := document["version"]) == FORMAT_VERSION:
            return _decoded(document, arrays)
    except Exception as error:  # Damage can show as almost any error, in zipfile, json or the checks.
        problem = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise located(
            path, None, f"The model file is damaged ({problem[:200]}). Restore it, or train again."
        ) from error
    advice = f"this release reads version {FORMAT_VERSION}. Upgrade Ensemble."
    raise located(path, None, f"The model file has format version {str(version)[:20]}, and {advice}")


def _decoded(document: dict[str, Any], arrays: bytearray) -> Classifier:
    schema = Schema(map(_column, document["schema"]["columns"]), bool(document["schema"]["named"]))
    model = Decoder(arrays, schema, _classes(document["classes"])).model(document["model"])
    model.take_coded_arrays(bool(document.get("coded_arrays", True)))
    model.check_parameters()
    options, target = ReadOptions(**document["reading"]["options"]), document["reading"]["target"]
    vars(model)["_reading"] = schema, Reading(options, target and str(target))
    require(
        np.isfinite(model.predict_proba(Table(np.full((1, len(schema)), np.nan), schema))).all(), "it cannot predict"
    )
    model.describe()
    return model


def _column(saved: dict[str, Any]) -> Column:
    require(saved["decimal"] in (None, ".", ","), "a decimal mark is unknown")
    labels = None if saved["labels"] is None else tuple(map(str, saved["labels"]))
    return Column(
        str(saved["name"]),
        labels,
        saved["date_format"] and str(saved["date_format"]),
        float(saved["weight"]),
        saved["decimal"],
        str(saved["unit"]),
    )


def _encoded_classes(classes: Array) -> dict[str, Any]:
    if all(isinstance(label, bytes) for label in classes.tolist()):
        return {"dtype": "bytes", "labels": [label.decode("latin-1") for label in classes.tolist()]}
    if not all(isinstance(label, str | int | float) for label in classes.tolist()) or classes.dtype.kind in "mM":
        raise InputError(f"A model file holds classes that are text, numbers or booleans, not {classes[0]!r}.")
    return {"dtype": "str" if classes.dtype.kind in "UT" else classes.dtype.name, "labels": classes.tolist()}


def _classes(saved: dict[str, Any]) -> Array:
    if saved["dtype"] == "bytes" and saved["labels"]:
        return Labels([], np.array([label.encode("latin-1") for label in saved["labels"]])).classes
    require(
        saved["dtype"].isalnum() and saved["dtype"].startswith(("str", "object", "bool", "int", "uint", "float")),
        "bad classes",
    )
    require(all(isinstance(label, str | int | float) for label in saved["labels"]) and saved["labels"], "bad classes")
    return Labels([], np.array(saved["labels"], dtype=saved["dtype"])).classes
