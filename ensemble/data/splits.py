"""Dividing rows into training and test sets: Weka's stratified folds, and a stratified hold-out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.errors import InputError
from ensemble.core.random import JavaRandom
from ensemble.data.labels import Labels
from ensemble.data.target import target_of
from ensemble.jit.decorators import kernel


class Split(NamedTuple):
    train: Ints
    test: Ints


class Folds:
    """Weka's folds for a seed, down to the order of the training rows, on which resampling depends."""

    def __init__(self, y: Labels, count: int, seed: int | None) -> None:
        if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 2 <= count <= len(y):
            raise InputError(f"folds must be a whole number from 2 to the number of rows, {len(y):,}, not {count!r}.")
        random = JavaRandom(seed)
        rows = random.shuffled(np.arange(len(y)))
        _group_by_stratum(rows, target_of(y).strata(y)[rows])
        self.tests = [rows[fold::count] for fold in range(count)]
        self._generators = {0: random}

    def __len__(self) -> int:
        return len(self.tests)

    def __iter__(self) -> Iterator[Split]:
        return (self[fold] for fold in range(len(self)))

    def __getitem__(self, fold: int) -> Split:
        """One generator shuffles all the training sets in turn, so its state before each is remembered."""
        for turn in range(min(fold, len(self._generators) - 1), fold + 1):
            random = self._generators[turn].copy()
            train = random.shuffled(np.concatenate(self.tests[:turn] + self.tests[turn + 1 :]))
            self._generators[turn + 1] = random
        return Split(train, self.tests[fold])


@kernel
def _group_by_stratum(rows: Ints, strata: Ints) -> None:
    """Weka's way, which is not a stable sort."""
    cursor = 0
    while cursor < len(rows):
        current = strata[cursor]
        cursor += 1
        for other in range(cursor, len(rows)):
            if strata[other] == current:
                rows[cursor], rows[other] = rows[other], rows[cursor]
                strata[cursor], strata[other] = strata[other], strata[cursor]
                cursor += 1


def hold_out(y: Labels, share: float, seed: int | None) -> Split:
    """Set aside that share of each stratum for testing, but never all of one."""
    rows = JavaRandom(seed).shuffled(np.arange(len(y)))
    strata = target_of(y).strata(y)[rows]
    by_stratum = np.argsort(strata, kind="stable")
    its_turn = np.diff(np.floor(np.arange(len(rows) + 1) * share + 0.5)) > 0
    follows_its_stratum = np.diff(strata[by_stratum], prepend=-2) == 0
    held = np.empty(len(rows), dtype=bool)
    held[by_stratum] = (its_turn | np.roll(its_turn & ~follows_its_stratum, 1)) & follows_its_stratum
    return Split(rows[~held], rows[held])
