"""Saving and loading models. A file without plug-ins is data only: loading it runs no code. See docs/models.md."""

import contextlib
import json
import os
import zipfile
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.core.errors import InputError, located, quoted
from ensemble.core.files import replacing
from ensemble.core.version import __version__
from ensemble.data.options import ReadOptions
from ensemble.data.table import Table
from ensemble.storage.arrays import ArrayStore
from ensemble.storage.encoding import Decoder, Encoder
from ensemble.storage.metadata import decode_schema, decode_target
from ensemble.storage.migrations import format_1
from ensemble.storage.plug_ins import PlugInError
from ensemble.storage.validation.requirements import require

FORMAT = "ensemble-model"
FORMAT_VERSION = 2
_MIGRATIONS = {1: format_1.migrate}
"""Each takes a file of that version to the next."""
_DOCUMENT, _ARRAYS = "model.json", "arrays.bin"
_TRUST = "add --trust, or in Python trusted=True"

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


def save_model(model: Any, path: FilePath, reading: Reading | None = None) -> None:
    """Write a fitted model to one file. Any earlier file stays whole until the new one is."""
    if not isinstance(model, Classifier):
        problem = f"A {type(model).__name__} does not say which columns and classes it has, as a model file must."
        raise InputError(f"{problem} Fit it as the one member of Vote([...]), and save that.")
    model._require_fitted()
    encoder, reading = Encoder(), reading or reading_of(model)
    encoded = encoder.model(model)
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "plug_ins": sorted(encoder.plug_ins),
        "schemas": encoder.schemas.entries(),
        "targets": encoder.targets.entries(),
        "reading": {"options": reading.options.given, "target": reading.target},
        "model": encoded,
    }
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, separators=(",", ":")))
        archive.writestr(zipfile.ZipInfo(_ARRAYS), encoder.arrays.content)


def is_model_file(path: FilePath) -> bool:
    """Whether a file starts as model files do, even if it is damaged further on."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as stream:
        start = stream.read(30 + len(_DOCUMENT))
    return start.startswith(b"PK") and start.endswith(_DOCUMENT.encode())


def load_model(path: FilePath, *, trusted: bool = False) -> Any:
    """Read a model that `save_model` or `ensemble train` wrote.

    With `trusted`, the file may hold plug-ins, or be one that `joblib.dump` wrote. Loading it can then run any code.
    """
    if not os.path.isfile(path):
        raise located(path, None, "There is no such model file. `ensemble train` writes one.")
    if not is_model_file(path):
        return _unpickled(path, trusted)
    with _reporting_damage(path):
        with zipfile.ZipFile(path) as archive:
            require(all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist()), "it is compressed")
            document, arrays = json.loads(archive.read(_DOCUMENT)), bytearray(archive.read(_ARRAYS))
        require(document["format"] == FORMAT, "it names another format")
        version = document["version"]
        while version in _MIGRATIONS:
            (document, arrays), version = _MIGRATIONS[version](document, arrays), version + 1
        if version == FORMAT_VERSION:
            return _decoded(document, arrays, trusted)
    advice = f"this release reads versions up to {FORMAT_VERSION}. Upgrade Ensemble."
    raise located(path, None, f"The model file has format version {str(version)[:20]}, and {advice}")


@contextlib.contextmanager
def _reporting_damage(path: FilePath, verdict: str = "The model file is damaged") -> Iterator[None]:
    try:
        yield
    except PlugInError as error:
        raise located(path, None, str(error)) from error
    except Exception as error:  # Damage can show as almost any error, in zipfile, json or the checks.
        problem = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise located(path, None, f"{verdict} ({problem[:200]}). Restore it, or train again.") from error


def _unpickled(path: FilePath, trusted: bool) -> Any:
    if not trusted:
        advice = f"`ensemble train` writes one. If `joblib.dump` wrote this, and you trust its source, {_TRUST}."
        raise located(path, None, f"This is not a model file. {advice}")
    from ensemble.storage.migrations.pickles import load_pickle

    with _reporting_damage(path, "This is not a model file, nor a pickle that can be read"):
        return load_pickle(path)


def _decoded(document: dict[str, Any], arrays: bytearray, trusted: bool) -> Classifier:
    if (plug_ins := document["plug_ins"]) and not trusted:
        problem = f"The model holds plug-ins ({', '.join(map(quoted, plug_ins[:5]))}), so opening it can run any code."
        raise PlugInError(f"{problem} If you trust its source, {_TRUST}.")
    schemas, targets = list(map(decode_schema, document["schemas"])), list(map(decode_target, document["targets"]))
    model = Decoder(ArrayStore(arrays), schemas, targets, trusted).model(document["model"])
    options, target = ReadOptions(**document["reading"]["options"]), document["reading"]["target"]
    vars(model)["_reading"] = model.schema_, Reading(options, target and str(target))
    if not plug_ins:  # A plug-in need not take missing values.
        unknown = Table(np.full((1, len(model.schema_)), np.nan), model.schema_)
        require(np.isfinite(model.predict_proba(unknown)).all(), "it cannot predict")
        model.describe()
    return model
