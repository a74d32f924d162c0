"""A data set as an experiment uses it: loaded, fingerprinted and divided."""

import functools
import hashlib
from typing import NamedTuple

import attrs
import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.errors import InputError, gathered_notes
from ensemble.data.dataset import Dataset
from ensemble.data.doubts import note_rare_classes
from ensemble.data.readers import load, load_test
from ensemble.data.splits import Folds, hold_out
from ensemble.experiment.settings import Design, Source


class Division(NamedTuple):
    """One way of dividing a data set. With neither `folds` nor `split`, the test file is the test set."""

    seed: int = 0
    fold: int = 0
    folds: int | None = None
    split: float | None = None


@attrs.define(slots=False, eq=False)
class Material:
    data: Dataset
    test: Dataset | None = None
    notes: list[str] = attrs.field(factory=list)

    @classmethod
    def of(cls, source: Source, design: Design) -> "Material":
        with gathered_notes() as notes:
            data = attrs.evolve(load(source.path, **source.options.given), name=source.name or source.path)
            test = None if source.test is None else load_test(source.test, data, source.options)[0]
            if test is None and design.split is None:
                note_rare_classes(data.y, design.folds)
        material = cls(data, test, notes)
        try:
            data.trainable()
            if material.test is not None and (material.test.y.codes < 0).all():
                raise InputError(f"Its test file has no row with a class in the column {data.y.name!r}.")
            if material.test is None and design.split is None and design.folds > len(data):
                raise InputError(f"Its {len(data):,} rows are too few for {design.folds:,} folds. Set `folds` lower.")
            if design.split and not len(material.divide(material.divisions(design)[0][1])[2]):
                raise InputError(f"A split of {design.split} % leaves no row to test on. Set `split` lower.")
        except InputError as error:
            raise InputError(f"{source.path}: {error}") from None
        return material

    def divisions(self, design: Design) -> list[tuple[int, Division]]:
        """Each division, with its repeat."""
        if self.test is not None:
            return [(0, Division())]
        folds = None if design.split else design.folds
        return [
            (repeat, Division(design.seed + repeat, fold, folds, design.split))
            for repeat in range(design.repeats)
            for fold in range(folds or 1)
        ]

    def divide(self, division: Division) -> tuple[Dataset, Dataset, Ints]:
        """The training set, the test set, and the latter's rows in `tested`."""
        if self.test is not None:
            return self.data, self.test, np.arange(len(self.test))
        if division.folds is None:
            train, test = hold_out(self.data.y, 1 - (division.split or 0) / 100, division.seed)
        else:
            train, test = _folds(self, division.folds, division.seed)[division.fold]
        return self.data.take(train), self.data.take(test), test

    @property
    def remarks(self) -> list[str]:
        return [
            *self.data.remarks,
            *(f"In the test file: {text}" for text in (self.test.remarks if self.test is not None else ())),
        ]

    @property
    def tested(self) -> Dataset:
        """The data set that test rows come from."""
        return self.data if self.test is None else self.test

    @functools.cached_property
    def digest(self) -> str:
        """Changes whenever the content does, and not with the file's name or format."""
        digest = hashlib.sha256()
        for data in (self.data,) if self.test is None else (self.data, self.test):
            digest.update(repr((data.X.schema, data.y.classes.tolist(), data.X.shape)).encode())
            for numbers in (*np.asarray(data.X).T, data.y.codes, data.weights):
                digest.update(np.ascontiguousarray(numbers).data)
        return digest.hexdigest()


@functools.lru_cache(maxsize=2)
def _folds(material: Material, count: int, seed: int) -> Folds:
    return Folds(material.data.y, count, seed)
