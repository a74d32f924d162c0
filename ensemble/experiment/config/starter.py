"""A first config for a user's file."""

import json
import os
from pathlib import Path

import attrs

from ensemble.data.dataset import Dataset
from ensemble.data.identifiers import likely_identifiers
from ensemble.data.options import ReadOptions

SCHEMA_FILE = "ensemble.schema.json"

_TEMPLATE = """\
# yaml-language-server: $schema={schema}
name: {name}

datasets:
  - path: {path}
{options}

models:   # `ensemble list` shows every type and parameter
  stump: {{type: stump}}
  bayes: {{type: naive_bayes}}
  boosted: {{type: samme, n_estimators: 100, estimator: {{type: tree, max_depth: 3}}}}
  default: {{type: default}}

evaluation:
  folds: {folds}
  repeats: 1   # 10 makes the significance tests steadier
  metrics: [accuracy, roc_auc]
  baseline: stump
"""


def starter_config(source: str, data: Dataset, options: ReadOptions, folder: Path) -> str:
    """The text of a config that is to lie in `folder`."""
    suspects = [name for name in likely_identifiers(data.X) if name not in data.reading.use]
    ignored = (*data.reading.ignore, *suspects)
    settings = attrs.evolve(options, target=data.y.name, ignore=ignored).given
    notes = {"ignore": "   # identifiers tell a model nothing about new rows"} if ignored != options.ignore else {}
    lines = [f"    {key}: {_yaml(value)}{notes.get(key, '')}" for key, value in settings.items()]
    path = source if source.startswith("sample:") else _path_from(folder, source)
    folds = max(2, min(10, len(data)))
    return _TEMPLATE.format(
        schema=SCHEMA_FILE, name=_yaml(data.name), path=_yaml(path), options="\n".join(lines), folds=folds
    )


def _path_from(folder: Path, source: str) -> str:
    path = os.path.realpath(os.path.expanduser(source))
    try:
        return os.path.relpath(path, folder.resolve())
    except ValueError:  # On Windows, no relative path leads to another drive.
        return path


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=not repr(value).isprintable())
