"""The data that is timed: generated shapes, and the reference sets where they are present."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensemble import load

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
FILES = {
    "adult": "large/adult.csv.gz",
    "shuttle": "large/shuttle.csv.gz",
    "connect-4": "large/connect-4.csv.gz",
    "letter": "uci/letter.arff",
    "spambase": "uci/spambase.arff",
}


class Workload(NamedTuple):
    title: str
    X: Any
    """An array, or a pandas frame if there are nominal columns."""
    y: Any
    test_X: Any
    test_y: Any
    continuous: bool


@functools.lru_cache(maxsize=1)
def generated(n_rows, n_columns=28, n_classes=2, kind="continuous", seed=7):
    """Linear, product and threshold effects on up to 12 columns, with noise."""
    random, n_all = np.random.default_rng(seed), n_rows + 10_000
    X = random.normal(size=(n_all, n_columns))
    useful = X[:, :12]
    signal = useful @ random.uniform(0.2, 1, useful.shape[1]) + X[:, 0] * X[:, 1] + 2 * (np.abs(X[:, 2]) > 1)
    signal += random.normal(size=n_all)
    y = np.searchsorted(np.quantile(signal, np.linspace(0, 1, n_classes + 1)[1:-1]), signal)
    if kind == "integer":
        X = np.round(X * 8)
    if kind == "missing":
        X[random.random(X.shape) < 0.1] = np.nan
    if kind == "90 % zeros":
        X = np.maximum(X - 1.28, 0)
    if kind == "no signal":
        y = random.permutation(y)
    if kind == "nominal":
        codes = random.permutation(12)[np.clip(np.floor(X * 2 + 6), 0, 11).astype(int)]
        X = pd.DataFrame(
            {f"x{at}": pd.Categorical.from_codes(codes[:, at], list("abcdefghijkl")) for at in range(n_columns)}
        )
    title = (
        f"{n_rows:,} × {n_columns:,}"
        + f", {kind}" * (kind != "continuous")
        + f", {n_classes} classes" * (n_classes > 2)
    )
    return Workload(title, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:], kind == "continuous")


def reference(name):
    """Four fifths for training, at random. None if the file is absent."""
    if not (path := SHARED / FILES[name]).exists():
        return None
    data = load(path)
    data = data.take(np.random.default_rng(0).permutation(len(data)))
    X, split = np.array(data.X), len(data) * 4 // 5
    if data.X.schema.nominal:
        X = pd.DataFrame(X).add_prefix("x")
        for at in data.X.schema.nominal:
            X[f"x{at}"] = pd.Categorical.from_codes(
                np.nan_to_num(X[f"x{at}"], nan=-1).astype(int), data.X.schema.columns[at].labels
            )
    title = f"{name}, {split:,} × {X.shape[1]}" + f", {len(data.y.classes)} classes" * (len(data.y.classes) > 2)
    return Workload(title, X[:split], data.y.codes[:split], X[split:], data.y.codes[split:], False)
