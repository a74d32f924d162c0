"""The second phase of the exact search: offer candidates in their order for ties.

Only the bins whose bound beats the best so far are opened. A small node's rows are simply sorted.
"""

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.data.index import LANES, MISSING, NUMERIC, RANK, Index
from ensemble.jit.decorators import inlined
from ensemble.learners.trees.histogram import add_column, clear, pays_to_bin
from ensemble.learners.trees.nodes import place_of
from ensemble.learners.trees.nominal import group_bins, group_rows, offer_groups
from ensemble.learners.trees.numeric import sort_rows
from ensemble.learners.trees.opening import open_bins, scan_ordered
from ensemble.learners.trees.scanning import begin_search, list_columns, share_limit, start_scan
from ensemble.learners.trees.state import ABSENT, NONE, Job, Record, Scratch
from ensemble.learners.trees.survey import bound_column


@inlined
def search_item(index: Index, job: Job, scratch: Scratch, item: Record, best: Ints) -> None:
    """With `max_features`, more columns are drawn for as long as none has a candidate."""
    growing, rules = job.growing[item.node], job.rules[0]
    channels = scratch.classes[: begin_search(item, job, scratch, item.node)]
    classes, rows = channels[: len(channels) - (rules.min_leaf > 1)], job.rows[place_of(growing)]
    columns = scratch.columns[: list_columns(item, scratch.columns)]
    slot = scratch.thread if growing.slot == NONE else growing.slot
    for start in range(0, len(columns), rules.max_features):
        drawn = columns[start : start + rules.max_features]
        if rules.max_features < len(columns):
            seed = rules.seed + (growing.start << 32) + growing.depth * 0x9E3779B1
            _draw_columns(columns, start, start + len(drawn), seed)
        for column in drawn:
            if growing.slot == NONE and _is_binned(index, job, growing, column, len(classes)):
                histogram, words = job.histograms[slot, column], index.bins[column // LANES]
                clear(job.histograms[slot, column:], index.n_bins[column : column + 1], channels)
                add_column(histogram, words, column % LANES, rows, job.by_row, rules.min_leaf > 1)
                bound_column(index, job, scratch, item, slot, column, channels)
        for column in drawn:
            item.at_column = column
            share_limit(item, growing)
            _search_column(index, job, scratch, item, slot, classes, channels, best)
        share_limit(item, growing)
        if item.column != NONE:
            break


@inlined
def _draw_columns(columns: Ints, start: int, end: int, seed: int) -> None:
    """Some steps of a shuffle. It depends on the seed alone, so a second search draws the same."""
    for at in range(start, end):
        mixed = _wrapped(_wrapped(seed, 0x2545F4914F6CDD1D) ^ (at + 1), 0x61C8864680B583EB)
        mixed = _wrapped(mixed ^ (mixed >> 31), 0x3C79AC492BA7B653)
        other = at + (((mixed ^ (mixed >> 29)) >> 16 & 0xFFFFFFFF) * (len(columns) - at) >> 32)
        columns[at], columns[other] = columns[other], columns[at]


@inlined
def _wrapped(number: int, factor: int) -> Int:
    """The low 64 bits of a product. Only unsigned numbers may overflow."""
    return np.int64(np.uint64(number) * np.uint64(factor))


@inlined
def _is_binned(index: Index, job: Job, growing: Record, column: int, n_classes: int) -> bool:
    n_bins = index.n_bins[column] if job.histograms.shape[3] else 0
    return n_bins > 0 if growing.slot != NONE else pays_to_bin(growing.end - growing.start, n_bins, n_classes)


@inlined
def _search_column(
    index: Index, job: Job, scratch: Scratch, search: Record, slot: int, classes: Ints, channels: Ints, best: Ints
) -> None:
    column, growing, rules = search.at_column, job.growing[search.node], job.rules[0]
    sides, groups, labels, by_row = scratch.sides, scratch.groups, scratch.group_labels, job.by_row
    rank, rows, n_labels = index.ranking[column, RANK], job.rows[place_of(growing)], index.n_labels[column]
    histogram, binned, size = job.histograms[slot, column], _is_binned(index, job, growing, column, len(classes)), 0
    bounds = job.bounds[slot, column]
    if binned and n_labels == NUMERIC and min(bounds[0, 0], bounds[-1, 0]) > search.limit:
        return
    for k in channels:
        sides[ABSENT, k] = histogram[k, 0] if binned else 0
    if not binned:
        high = len(rank) if n_labels == NUMERIC else n_labels
        size = sort_rows(rank, rows, 0, high, scratch.keys, scratch.counts, scratch.ordered)
    if not binned and size < len(rows):
        for row in rows:
            if rank[row] == MISSING:
                sides[ABSENT, by_row.y[row]] += by_row.mass[row]
                sides[ABSENT, -1] += by_row.copies[row]
    way = 0
    while start_scan(search, rules, sides, channels, way):
        if n_labels != NUMERIC:
            if binned:
                size = group_bins(histogram, index.n_bins[column], channels, groups, labels)
            else:
                size = group_rows(scratch.ordered[:size], rank, by_row, channels, groups, labels)
            offer_groups(job, scratch, search, rows, rank, size, n_labels, classes, channels, best)
            return
        if not binned:
            scan_ordered(job, scratch, search, scratch.ordered[:size], rank, channels, best)
        elif bounds[way, 0] + search.fixed_cost <= search.limit:
            open_bins(index, job, scratch, search, slot, way, channels, best)
        way += 1
