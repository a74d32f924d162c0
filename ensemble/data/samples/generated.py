"""Textbook data sets that are drawn or written out, not read."""

import numpy as np

from ensemble.core.arrays import Flags, Floats
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table

_MEDIAN_OF_CHI_SQUARED_10 = 9.34


def gaussian_quantiles(seed: int) -> Dataset:
    """Two overlaid clouds in the plane, each cut at its median radius, with the classes swapped in the second."""
    random = _generator(seed)
    first, second = random.normal(0, np.sqrt(2), (500, 2)), random.normal(0, np.sqrt(1.5), (400, 2))
    is_second_class = np.concatenate([_in_outer_half(first), ~_in_outer_half(second)])
    return _dataset("gaussian-quantiles", np.vstack([first, second + 3]), is_second_class, ("0", "1"))


def nested_spheres(n_rows: int, seed: int) -> Dataset:
    """Example 10.2 of Hastie, Tibshirani and Friedman: are ten standard normal values far from the origin?"""
    points = _generator(seed).standard_normal((n_rows, 10))
    return _dataset("esl-10-2", points, (points**2).sum(axis=1) > _MEDIAN_OF_CHI_SQUARED_10, ("-1", "1"))


def toy() -> Dataset:
    points = np.array([[1, 2.1], [2, 1.1], [1.3, 1], [1, 1], [2, 1]])
    return _dataset("toy", points, np.array([True, True, False, False, True]), ("-1", "1"))


def _generator(seed: int) -> np.random.RandomState:
    """NumPy keeps this generator's stream the same in every release, unlike that of `default_rng`."""
    return np.random.RandomState(seed)


def _in_outer_half(points: Floats) -> Flags:
    distances = (points**2).sum(axis=1)
    return distances > np.median(distances)


def _dataset(name: str, points: Floats, is_second_class: Flags, classes: tuple[str, str]) -> Dataset:
    schema = Schema(tuple(Column(f"x{position + 1}") for position in range(points.shape[1])))
    labels = Labels(is_second_class, np.array(classes, dtype=object))
    return Dataset(Table(points, schema), labels, np.ones(len(points)), name)
