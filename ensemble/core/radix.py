"""Sorting rows by an integer. A *key* holds that integer above the row's number."""

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.jit.decorators import device_function, inlined

DIGIT_BITS = 11
_ROW_BITS = 31
_FEW = 24


@inlined
def key_of(value: Int, row: Int) -> Int:
    return (value << _ROW_BITS) | row


@inlined
def bit_length(number: int) -> int:
    bits = 0
    while number >> bits > 0:
        bits += 1
    return bits


@device_function
def sort_keys(keys: Ints, size: int, bits: int, counts: Ints, rows: Ints) -> None:
    """Fill `rows` in the order of `keys[0, :size]`, whose integers have that many bits. `keys[1]` is spare room."""
    source, target = keys[0, :size], keys[1, :size]
    if size <= _FEW:
        for key in source:  # Keys differ, so counting the smaller ones places each without a branch.
            smaller = 0
            for position in range(size):
                smaller += source[position] < key
            rows[np.uint32(smaller)] = key & ((1 << _ROW_BITS) - 1)
        return
    passes = 1 + max(0, bits - 1) // min(DIGIT_BITS, bit_length(size) + 1)
    for digit in range(passes):
        width = (bits + passes - 1) // passes
        shift, mask = _ROW_BITS + digit * width, (1 << width) - 1
        for value in range(mask + 1):
            counts[value] = 0
        for key in source:
            counts[np.uint32(key >> shift & mask)] += 1
        start = 0
        for value in range(mask + 1):
            counts[value], start = start, start + counts[value]
        if digit < passes - 1:
            _scatter(source, shift, mask, counts, -1, target)
        else:
            _scatter(source, shift, mask, counts, (1 << _ROW_BITS) - 1, rows)
        source, target = target, source


@inlined
def _scatter(keys: Ints, shift: int, mask: int, starts: Ints, bits_kept: int, target: Ints) -> None:
    for key in keys:
        slot = np.uint32(key >> shift & mask)
        place = starts[slot]
        target[place], starts[slot] = key & bits_kept, place + 1
