"""A data set as an experiment uses it: loaded, fingerprinted and split."""

import functools
import hashlib
from typing import NamedTuple

import attrs
import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.errors import InputError, gathered_notes
from ensemble.data.dataset import Dataset
from ensemble.data.doubts import note_rare_classes
from ensemble.data.splits import Folds, hold_out
from ensemble.experiment.config.experiment import DatasetConfig, EvaluationConfig
from ensemble.readers import load, load_test


class SplitId(NamedTuple):
    """One split of a data set. With neither `folds` nor `percent`, the test file is the test set."""

    seed: int = 0
    fold: int = 0
    folds: int | None = None
    percent: float | None = None


@attrs.define(slots=False, eq=False)
class LoadedDataset:
    data: Dataset
    test: Dataset | None = None
    notes: list[str] = attrs.field(factory=list)

    @classmethod
    def of(cls, source: DatasetConfig, evaluation: EvaluationConfig) -> LoadedDataset:
        with gathered_notes() as notes:
            data = attrs.evolve(load(source.path, **source.options.given), name=source.name or source.path)
            test = None if source.test is None else load_test(source.test, data, source.options)[0]
            if test is None and evaluation.split is None:
                note_rare_classes(data.y, evaluation.folds)
        loaded = cls(data, test, notes)
        try:
            data.trainable()
            if loaded.test is not None and (loaded.test.y.codes < 0).all():
                raise InputError(f"Its test file has no row with a class in the column {data.y.name!r}.")
            if loaded.test is None and evaluation.split is None and evaluation.folds > len(data):
                raise InputError(
                    f"Its {len(data):,} rows are too few for {evaluation.folds:,} folds. Set `folds` lower."
                )
            if evaluation.split and not len(loaded.split(loaded.split_ids(evaluation)[0][1])[2]):
                raise InputError(f"A split of {evaluation.split} % leaves no row to test on. Set `split` lower.")
        except InputError as error:
            raise InputError(f"{source.path}: {error}") from None
        return loaded

    def split_ids(self, evaluation: EvaluationConfig) -> list[tuple[int, SplitId]]:
        """Each split, with its repeat."""
        if self.test is not None:
            return [(0, SplitId())]
        folds = None if evaluation.split else evaluation.folds
        return [
            (repeat, SplitId(evaluation.seed + repeat, fold, folds, evaluation.split))
            for repeat in range(evaluation.repeats)
            for fold in range(folds or 1)
        ]

    def split(self, split_id: SplitId) -> tuple[Dataset, Dataset, Ints]:
        """The training set, the test set, and the latter's rows in `tested`."""
        if self.test is not None:
            return self.data, self.test, np.arange(len(self.test))
        if split_id.folds is None:
            train, test = hold_out(self.data.y, 1 - (split_id.percent or 0) / 100, split_id.seed)
        else:
            train, test = _folds(self, split_id.folds, split_id.seed)[split_id.fold]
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
def _folds(loaded: LoadedDataset, count: int, seed: int) -> Folds:
    return Folds(loaded.data.y, count, seed)
