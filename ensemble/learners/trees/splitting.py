"""Carrying out the splits that the search chose."""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.ties import TIE
from ensemble.data.index import MAX_BINS, NUMERIC, Index
from ensemble.jit.decorators import inlined
from ensemble.learners.trees.histogram import pays_to_bin
from ensemble.learners.trees.impurity import left_is_heavier
from ensemble.learners.trees.nodes import add_leaf, census, mark, place_of, rescale
from ensemble.learners.trees.numeric import pick_rows
from ensemble.learners.trees.state import ABSENT, BATCH, LEFT, NONE, RIGHT, Job
from ensemble.learners.trees.tree import MASK_BITS

_MOST_TAGS = 255
_LIGHT = 2.0**43
"""Below this mass for each √row, rounding could sway a node's costs by a tenth of a tie."""


@inlined
def choose(index: Index, job: Job, node: int, labels: Ints) -> None:
    """Make the node's cheapest candidate its test, and give it children."""
    growing, record, progress, tallies = job.growing[node], job.nodes[node], job.progress[0], job.tallies
    winner, cost, cost_before = NONE, np.inf, np.inf
    for position in range(progress.n_items):
        item = job.items[position]
        if item.node == node and item.cost < cost and cost > growing.good_enough:
            winner, cost, cost_before = position, item.cost, min(cost, item.cost_before)
    if winner == NONE:
        _free_slot(job, growing.slot)
        return
    if cost_before <= cost + TIE:  # An earlier candidate ties: search again, for the first that does.
        growing.good_enough = cost + TIE
        _push(job, node)
        return
    item, sides, left = job.items[winner], job.best_sides[winner], progress.n_nodes
    for side in range(3 if item.missing == ABSENT else 2):
        add_leaf(
            progress,
            job.nodes[left + side],
            job.growing[left + side],
            growing.start,
            growing.end,
            growing.depth + 1,
            growing.unit,
        )
        for k in range(tallies.shape[1]):
            tallies[left + side, k] = (
                sides[side, k] if side != ABSENT else tallies[node, k] - sides[LEFT, k] - sides[RIGHT, k]
            )
    record.column, record.left, record.saw_missing = item.column, left, item.missing != NONE
    heavier = LEFT if left_is_heavier(census(tallies[left])[0], census(tallies[left + 1])[0]) else RIGHT
    record.missing = left + (heavier if item.missing == NONE else item.missing)
    if index.n_labels[item.column] != NUMERIC:
        record.threshold, record.labels_start = np.nan, progress.n_labels
        record.missing = left + max(RIGHT, item.missing)
        for label in job.subsets[item.subset_start : item.subset_end]:
            labels[progress.n_labels] = label
            progress.n_labels += 1
            record.label_mask |= 1 << label if label < MASK_BITS else 0
        record.labels_end = progress.n_labels
    growing.low, growing.subset_start = item.cut, item.subset_start


@inlined
def queue_children(job: Job, node: int, weight: Floats) -> None:
    """The larger child inherits its parent's histogram if it can, so that only the smaller one's rows are summed."""
    growing, left = job.growing[node], np.int64(job.nodes[node].left)
    rescaled = _rescale_light_children(job, node, weight)
    if growing.depth + 1 == job.rules[0].max_depth:
        _free_slot(job, growing.slot)
        return
    smaller = left + (2 * job.growing[left].end > growing.start + growing.end)
    larger = 2 * left + 1 - smaller
    if growing.tag and may_split(job, larger):
        _tag_children(job, growing.tag, smaller, larger)
    inherits = growing.slot != NONE and not rescaled and may_split(job, larger) and _pays_to_keep_bins(job, larger)
    if not inherits:
        _free_slot(job, growing.slot)
    for child in (smaller, larger):
        if child == larger and inherits:
            _inherit(job, node, smaller, larger)
        elif may_split(job, child):
            queue(job, child)


@inlined
def _rescale_light_children(job: Job, node: int, weight: Floats) -> bool:
    record, growing, rescaled = job.nodes[node], job.growing[node], False
    for child in range(np.int64(record.left), max(record.left + 1, record.missing) + 1):
        (mass, classes), own = census(job.tallies[child]), job.growing[child]
        is_unlisted = own.depth == job.rules[0].max_depth
        if is_unlisted:
            own.start, own.end = growing.start, growing.end
        rows = job.rows[place_of(own)]
        if classes > 1 and mass < _LIGHT * math.sqrt(len(rows)):
            size = pick_rows(job.rows[place_of(growing)], job.leaves, child, rows) if is_unlisted else len(rows)
            rescale(own, rows[:size], weight, job.by_row, job.tallies[child])
            rescaled = True
    return rescaled


@inlined
def _tag_children(job: Job, tag: int, smaller: int, larger: int) -> None:
    progress, own = job.progress[0], job.growing[smaller]
    if progress.n_tags < _MOST_TAGS and (own.end - own.start) * MAX_BINS > len(job.tags):
        own.tag = progress.n_tags = progress.n_tags + 1
    mark(job.tags, job.rows[place_of(own)], own.tag)
    job.growing[larger].tag = tag


@inlined
def _inherit(job: Job, parent: int, smaller: int, larger: int) -> None:
    """Whichever node does the subtracting goes on top, so that it is not searched after the other."""
    heir = job.growing[larger]
    heir.slot, heir.parent, heir.sibling = job.growing[parent].slot, parent, smaller
    if job.growing[smaller].slot == NONE:
        heir.source = smaller
        _push(job, larger)
    else:
        job.growing[smaller].heir, job.waiting[BATCH + job.progress[0].n_waiting - 1] = larger, larger
        _push(job, smaller)


@inlined
def may_split(job: Job, node: int) -> bool:
    rules, growing = job.rules[0], job.growing[node]
    needed, count = max(rules.min_split, 2 * rules.min_leaf), 0
    if growing.depth == rules.max_depth or rules.n_columns == 0 or census(job.tallies[node])[1] < 2:
        return False
    for row in job.rows[place_of(growing)][:needed]:
        count += job.by_row.copies[row]
    return count >= needed


@inlined
def _pays_to_keep_bins(job: Job, node: int) -> bool:
    rules, growing = job.rules[0], job.growing[node]
    rows = growing.end - growing.start
    return rules.max_features >= rules.n_columns and pays_to_bin(rows, rules.mean_bins, census(job.tallies[node])[1])


@inlined
def queue(job: Job, node: int) -> None:
    progress = job.progress[0]
    if progress.n_free_slots > 0 and _pays_to_keep_bins(job, node):
        progress.n_free_slots -= 1
        job.growing[node].slot, job.growing[node].source = job.free_slots[progress.n_free_slots], node
    _push(job, node)


@inlined
def _push(job: Job, node: int) -> None:
    job.waiting[BATCH + job.progress[0].n_waiting] = node
    job.progress[0].n_waiting += 1


@inlined
def _free_slot(job: Job, slot: int) -> None:
    if slot != NONE:
        job.free_slots[job.progress[0].n_free_slots] = slot
        job.progress[0].n_free_slots += 1
