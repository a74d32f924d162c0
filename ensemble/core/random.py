"""Java's random numbers, which Weka's folds and samples depend on, and Walker's alias method."""

import secrets
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.errors import InputError
from ensemble.jit.decorators import inlined, kernel

_MULTIPLIER = 0x5DEECE66D
_MASK = (1 << 48) - 1


class JavaRandom:
    """The linear congruential generator of `java.util.Random`."""

    def __init__(self, seed: int | None) -> None:
        seed = secrets.randbits(48) if seed is None else int(seed)
        self.state = np.array([(seed ^ _MULTIPLIER) & _MASK], dtype=np.int64)

    def copy(self) -> JavaRandom:
        return JavaRandom.at(int(self.state[0]))

    @classmethod
    def at(cls, state: int) -> JavaRandom:
        return cls(state ^ _MULTIPLIER)

    def rewind(self, draws: int) -> None:
        """Undo that many draws from an alias table, which take two steps each. The period is 2⁴⁸."""
        power = pow(_MULTIPLIER, -2 * draws % 2**48, (_MULTIPLIER - 1) << 48)
        self.state[0] = (power * int(self.state[0]) + 11 * (power - 1) // (_MULTIPLIER - 1)) & _MASK

    def next_int(self) -> int:
        return (_next_bits(self.state, 32) ^ 1 << 31) - (1 << 31)

    def shuffled(self, rows: Ints) -> Ints:
        rows = rows.astype(np.int64)
        _shuffle(self.state, rows)
        return rows


def independent_seeds(seed: int | None, count: int) -> list[int]:
    """Seeds for the members of an ensemble. Neighbouring values of `seed` share none."""
    return list(np.random.SeedSequence(None if seed is None else int(seed) % 2**64).generate_state(count).tolist())


class AliasTable(NamedTuple):
    """Row i is drawn from slot i with probability `keep[i]`; otherwise the slot gives `alias[i]` (Walker, 1977)."""

    keep: Floats
    alias: Ints

    @classmethod
    def of(cls, weight: Floats) -> AliasTable:
        """Build the table in O(n), in the order of operations that gives Weka's samples."""
        weight = np.ascontiguousarray(weight, dtype=np.float64)
        if not (len(weight) and weight.min() >= 0 and 0 < weight.sum() < np.inf):
            raise InputError("Sampling needs finite weights that are not negative and not all zero.")
        table = cls(np.empty(len(weight)), np.empty(len(weight), dtype=np.uint32))
        _fill_slots(weight, table.keep, table.alias, np.empty(len(weight), dtype=np.uint32))
        return table

    def draw(self, count: int, random: JavaRandom) -> Ints:
        rows = np.empty(count, dtype=np.int64)
        _draw(random.state, self.keep, self.alias, rows)
        return rows


@inlined
def _bits(state: Ints, count: int) -> int:
    state[0] = (np.uint64(state[0]) * np.uint64(_MULTIPLIER) + np.uint64(11)) & np.uint64(_MASK)
    return state[0] >> (48 - count)


@kernel
def _next_bits(state: Ints, count: int) -> int:
    return _bits(state, count)


@inlined
def _double(state: Ints) -> float:
    high = _bits(state, 26)
    return ((high << 27) + _bits(state, 27)) / (1 << 53)


@inlined
def _below(state: Ints, bound: int) -> int:
    drawn = _bits(state, 31)
    if bound & (bound - 1) == 0:
        return (bound * drawn) >> 31
    while drawn - drawn % bound + bound - 1 >= 1 << 31:
        drawn = _bits(state, 31)
    return drawn % bound


@kernel
def _shuffle(state: Ints, rows: Ints) -> None:
    for last in range(len(rows) - 1, 0, -1):
        other = _below(state, last + 1)
        rows[last], rows[other] = rows[other], rows[last]


@kernel
def _fill_slots(weight: Floats, keep: Floats, alias: Ints, queue: Ints) -> None:
    n = len(weight)
    total = 0.0
    for row in range(n):
        total += weight[row]
    # Light rows queue from the front and heavy ones from the back. Writing both ends spares a branch.
    front, back = 0, n - 1
    for row in range(n):
        keep[row] = n * (weight[row] / total)
        alias[row] = row
        queue[front] = queue[back] = row
        light = keep[row] < 1
        front += light
        back -= not light
    donor_at = front
    for visited in range(n - 1):
        if front == 0 or donor_at == n:
            break
        row, donor = queue[visited], queue[donor_at]
        alias[row] = donor
        keep[donor] += keep[row] - 1
        donor_at += keep[donor] < 1
    # Rounding can use up the donors early, which must not leave a row of no weight as its own alias.
    for row in range(n):
        if weight[row] == 0 and alias[row] == row:
            alias[row] = queue[n - 1]


@kernel
def _draw(state: Ints, keep: Floats, alias: Ints, rows: Ints) -> None:
    for position in range(len(rows)):
        point = len(keep) * _double(state)
        slot = int(point)
        other = alias[slot]
        rows[position] = slot if point < keep[slot] + slot else other
