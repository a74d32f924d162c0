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
    suspects = likely_identifiers(data.X)
    settings = attrs.asdict(attrs.evolve(options, target=data.y.name, ignore=(*options.ignore, *suspects)))
    notes = {"ignore": "   # identifiers tell a model nothing about new rows"} if suspects else {}
    lines = [
        f"    {key}: {_yaml(value)}{notes.get(key, '')}"
        for key, value in settings.items()
        if value not in (None, (), [])
    ]
    path = source if source.startswith("sample:") else os.path.relpath(os.path.realpath(source), folder.resolve())
    folds = max(2, min(10, len(data)))
    return _TEMPLATE.format(
        schema=SCHEMA_FILE, name=_yaml(data.name), path=_yaml(path), options="\n".join(lines), folds=folds
    )


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=not repr(value).isprintable())
