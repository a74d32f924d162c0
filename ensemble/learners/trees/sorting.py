"""Putting some of a node's rows in the order of one column. A *key* is a rank above a row number, in one integer."""

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.core.compiled import inlined, step

MAX_DIGIT_BITS = 11
_FEW = 20


@inlined
def key_of(rank: int, row: int) -> Int:
    return (np.int64(rank) << 31) | row


@inlined
def rank_in(key: int) -> int:
    return key >> 31


@inlined
def row_in(key: int) -> np.uint32:
    return np.uint32(key & 0x7FFFFFFF)


@step
def sort_keys(rank: Ints, rows: Ints, low: Int, high: Int, keys: Ints, counts: Ints) -> int:
    """Sort into `keys[0]` those rows whose rank is in `range(low, high)`, and return how many they are."""
    source, target = keys[1], keys[0]
    size = 0
    for row in rows:
        source[np.uint32(size)] = key_of(rank[row], row)
        size += (low <= rank[row]) & (rank[row] < high)
    if size <= _FEW:
        for key in source[:size]:  # Keys differ, so counting the smaller ones places each without a branch.
            smaller = 0
            for position in range(size):
                smaller += source[position] < key
            target[smaller] = key
        return size
    bits = _bit_length(high - low - 1)
    passes = 1 + (bits - 1) // min(MAX_DIGIT_BITS, _bit_length(size) + 1)
    digit_bits = (bits + passes - 1) // max(passes, 1)
    for digit in range(passes):
        _sort_by_digit(source[:size], key_of(low, 0), 31 + digit * digit_bits, counts[: 1 << digit_bits], target)
        source, target = target, source
    for position in range(size if passes % 2 == 0 else 0):
        target[position] = source[position]
    return size


@inlined
def _bit_length(number: int) -> int:
    bits = 0
    while number >> bits > 0:
        bits += 1
    return bits


@inlined
def _sort_by_digit(source: Ints, lowest: int, shift: int, counts: Ints, target: Ints) -> None:
    """One pass of a radix sort."""
    mask = len(counts) - 1
    for digit in range(len(counts)):
        counts[digit] = 0
    for key in source:
        counts[np.uint32((key - lowest) >> shift & mask)] += 1
    start = 0
    for digit in range(len(counts)):
        counts[digit], start = start, start + counts[digit]
    for key in source:
        slot = np.uint32((key - lowest) >> shift & mask)
        target[counts[slot]] = key
        counts[slot] += 1


@inlined
def pick_keys(rank: Ints, ordered_rows: Ints, node_of: Ints, node: int, keys: Ints) -> int:
    """As `sort_keys`, by picking the node's rows out of a stretch of the table's own order."""
    size = 0
    for row in ordered_rows:
        keys[np.uint32(size)] = row
        size += node_of[row] == node
    for position in range(size):
        keys[position] = key_of(rank[np.uint32(keys[position])], keys[position])
    return size
