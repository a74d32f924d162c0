"""Reading and checking a config. Every problem is found before anything is trained."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ensemble.core.errors import InputError, located, quoted, suggestion
from ensemble.core.parameters import Parameter, parameters_of
from ensemble.core.text import encoding_of
from ensemble.data.limits import check_limit
from ensemble.data.options import ReadOptions
from ensemble.data.samples import SAMPLES, sample_named
from ensemble.experiment.config.document import MAX_BYTES, Document, described, node_of
from ensemble.experiment.config.experiment import DatasetConfig, EvaluationConfig, Experiment
from ensemble.experiment.config.grid import grid_points
from ensemble.experiment.config.values import read_model, read_value, read_values
from ensemble.readers.source import data_name
from ensemble.registry.specs import Spec
from ensemble.registry.types import search_for_plug_ins

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
"""A config has too few accents to tell more apart."""
NAME = Parameter("name", (str,), None, "Names the results folder; by default, the config file's name.")
SOURCE_KEYS = {name: one for name, one in parameters_of(DatasetConfig).items() if one.doc} | parameters_of(ReadOptions)


def read_config(config: str | os.PathLike[str] | Mapping[str, Any]) -> Experiment:
    """Read a YAML file, or a mapping of the same shape."""
    if isinstance(config, Mapping):
        document, root, folder, name = Document("config"), node_of(config), Path.cwd(), "experiment"
    else:
        document, folder, name = Document(os.fspath(config)), Path(config).absolute().parent, Path(config).stem
        root = document.parse(_text_of(Path(config)))
    search_for_plug_ins(folder)
    entries = document.entries(root, "the config", ["name", "datasets", "models", "evaluation"])
    for required in ("datasets", "models") if isinstance(root, MappingNode) else ():
        if required not in entries or not entries[required].value:
            document.complain(entries.pop(required, root), f"The config needs `{required}`, with at least one entry.")
    name = read_value(document, entries["name"], NAME) or name if "name" in entries else name
    sources = _sources(document, entries["datasets"], folder) if "datasets" in entries else []
    models = _models(document, entries["models"]) if "models" in entries else {}
    evaluation = _evaluation(document, entries.get("evaluation"), list(models))
    document.raise_problems()
    return Experiment(name, sources, {name: spec for name, spec in models.items() if spec}, evaluation, folder)


def read_spec(text: str) -> Spec:
    """Read one model from a type, inline YAML, a YAML file or a Weka string."""
    is_file = text.lower().endswith((".yaml", ".yml"))
    document = Document(text if is_file else "--model")
    search_for_plug_ins(Path(text).absolute().parent if is_file else Path.cwd())
    spec = read_model(document, document.parse(_text_of(Path(text)) if is_file else text))
    document.raise_problems()
    assert spec is not None
    return spec


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise located(path, None, f"Cannot read the config: {error.strerror}.") from None
    check_limit(f"bytes in {path}", len(raw), MAX_BYTES, "Is this really a config?")
    if (encoding := encoding_of(raw, _ENCODINGS)) is None:
        raise located(path, None, "This is not text. Save the config as UTF-8.")
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise located(path, line, f"This is not {encoding} text. Save the config as UTF-8.") from None


def _sources(document: Document, node: Node, folder: Path) -> list[DatasetConfig]:
    sources: dict[str, DatasetConfig] = {}
    for entry in node.value if isinstance(node, SequenceNode) else [node]:
        try:
            for source in _sources_of_entry(document, entry, folder):
                name, number = source.name or _stem(source.path), 1
                if source.name in sources:
                    raise InputError(f"Two data sets are called {quoted(name)}. Give each its own `name`.")
                while (unique := name if number == 1 else f"{name}-{number}") in sources:
                    number += 1
                sources[unique] = attrs.evolve(source, name=unique)
        except InputError as error:
            document.complain(entry, str(error))
    return list(sources.values())


def _sources_of_entry(document: Document, node: Node, folder: Path) -> Iterator[DatasetConfig]:
    entries = {"path": node} if isinstance(node, ScalarNode) else document.entries(node, "a data set", SOURCE_KEYS)
    values = read_values(document, entries, SOURCE_KEYS)
    if not values.get("path"):
        raise InputError("A data set needs a `path`: a file, or sample:NAME.")
    options = ReadOptions(**{key: value for key, value in values.items() if key in parameters_of(ReadOptions)})
    paths, tests = _find(values["path"], folder), _find(values["test"], folder) if values.get("test") else []
    if len(tests) > 1 or (len(paths) > 1 and (tests or values.get("name"))):
        raise InputError(
            "A glob that matches several files cannot go with `name` or `test`. List the files one by one."
        )
    for path in paths:
        yield DatasetConfig(path=path, name=values.get("name"), test=tests[0] if tests else None, options=options)


def _find(pattern: str, folder: Path) -> list[str]:
    if pattern.startswith("sample:"):
        sample_named(pattern.removeprefix("sample:"))
        return [pattern]
    pattern = os.path.expanduser(os.path.expandvars(pattern))
    if unset := re.match(r"\$\{?(\w+)", pattern):
        raise InputError(f"The environment variable {unset[1]} is not set. Set it to the folder that has the data.")
    matches = (
        [pattern] if os.path.isfile(folder / pattern) else sorted(glob.glob(pattern, root_dir=folder, recursive=True))
    )
    if found := [os.path.realpath(folder / match) for match in matches if os.path.isfile(folder / match)]:
        return found
    hint = f"For the bundled sample, write sample:{pattern}." if pattern in SAMPLES else f"Paths start from {folder}."
    raise InputError(f"No file matches {quoted(pattern)}. {hint}")


def _stem(path: str) -> str:
    return data_name(Path(path.removeprefix("sample:")))[0]


def _models(document: Document, node: Node) -> dict[str, Spec | None]:
    if isinstance(node, SequenceNode) and all(isinstance(item, ScalarNode) for item in node.value):
        node = MappingNode("", [(item, item) for item in node.value])
    if not isinstance(node, MappingNode):
        document.complain(
            node, f"models must give each model a name, as in `mine: {{type: stump}}`, not be {described(node)}."
        )
        return {}
    models: dict[str, Spec | None] = {}
    for name, entry in document.entries(node, "models").items():
        try:
            for point, changed in grid_points(document, name, entry, len(models)):
                if point in models:
                    raise InputError(f"Two models are called {quoted(point)}. Is a value in the grid twice?")
                models[point] = read_model(document, changed)
        except InputError as error:
            document.complain(entry, str(error))
            models[name] = None
    return models


def _evaluation(document: Document, node: Node | None, models: list[str]) -> EvaluationConfig:
    entries = (
        document.entries(node, "evaluation", parameters_of(EvaluationConfig)) if node is not None and node.value else {}
    )
    values = read_values(document, entries, parameters_of(EvaluationConfig))
    if "folds" in values and values.get("split"):
        document.complain(entries["split"], "Give either `folds` or `split`, not both.")
    if "metrics" in values:
        values["metrics"] = list(dict.fromkeys(values["metrics"])) or ["accuracy"]
    if (wanted := values.get("baseline")) and wanted not in models:
        values["baseline"] = next((name for name in models if name.startswith(f"{wanted}[")), None)
        if values["baseline"] is None:
            document.complain(entries["baseline"], f"There is no model {quoted(wanted)}. {suggestion(wanted, models)}")
    return EvaluationConfig(**values)
