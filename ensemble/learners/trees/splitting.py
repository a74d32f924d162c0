"""Carrying out the splits that the search chose."""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import inlined, step
from ensemble.core.ties import TIE
from ensemble.data.index import MAX_BINS, MISSING, NUMERIC, RANK, Index
from ensemble.learners.trees.histogram import pays_to_bin
from ensemble.learners.trees.impurity import left_is_heavier
from ensemble.learners.trees.nodes import add_leaf, census, mark, place_of, rescale
from ensemble.learners.trees.state import ABSENT, BATCH, LEFT, NONE, RIGHT, Job, Record, Scratch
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
def send_item(index: Index, job: Job, scratch: Scratch, node: int) -> None:
    """Move the node's rows to its children."""
    growing, record, sides = job.growing[node], job.nodes[node], scratch.side_of_label
    rank, target = index.ranking[record.column, RANK], job.rows[1 - (growing.depth & 1), growing.start : growing.end]
    subset = job.subsets[
        growing.subset_start : growing.subset_start + np.int64(record.labels_end - record.labels_start)
    ]
    for label in subset:
        sides[label] = LEFT
    sides[-1] = record.missing - record.left
    middle = growing.start + _send(record, growing, rank, job.rows[place_of(growing)], sides, target, scratch.counts)
    job.growing[record.left].end = job.growing[record.left + 1].start = middle
    if sides[-1] == ABSENT:
        any_missing = census(job.tallies[record.missing])[0] > 0
        end = middle + _missing_last(rank, target[middle - growing.start :]) if any_missing else growing.end
        job.growing[record.left + 1].end = job.growing[record.missing].start = end
    for label in subset:
        sides[label] = RIGHT


@step
def _send(record: Record, growing: Record, rank: Ints, rows: Ints, sides: Ints, target: Ints, room: Ints) -> int:
    """Fill `target` with the left rows from the front and the others from the back. Return how many went left.

    `growing.low` comes as any rank that parts the sides, and leaves as the highest on the left.
    """
    front, cut = 0, np.uint32(growing.low)
    nearest_below, nearest_above, if_missing = np.uint32(0), np.uint32(MISSING - cut - 1), np.uint32(sides[-1])
    for start in range(0, len(rows), len(room)):
        tile = rows[start : start + len(room)]
        for at in range(len(tile)):
            room[at] = rank[tile[at]]
        if record.threshold != record.threshold:
            for at in range(len(tile)):
                room[at] = sides[min(room[at], np.uint32(len(sides) - 1))]
        else:
            for at in range(len(tile)):
                beyond = np.uint32(room[at] - cut - np.uint32(1))  # Ranks up to the cut wrap round to the top.
                nearest_below, nearest_above = max(nearest_below, beyond), min(nearest_above, beyond)
                room[at] = if_missing if room[at] == MISSING else np.uint32(room[at] > cut)
        front = _deal(tile, room, target, front, len(target) - 1 - start)
    growing.low, growing.high = (nearest_below + cut + 1) & MISSING, nearest_above + cut + 1
    return front


@step
def _deal(rows: Ints, sides: Ints, target: Ints, front: int, gap: int) -> int:
    """Writing each row at both ends spares a branch."""
    for at in range(len(rows)):
        target[np.uint64(front)] = target[np.uint64(front + gap - at)] = rows[at]
        front += sides[at] == LEFT
    return front


@step
def _missing_last(rank: Ints, rows: Ints) -> int:
    """Return how many rows have a value."""
    known = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[np.uint32(known)] = rows[np.uint32(known)], row
        known += rank[row] != MISSING
    return known


@inlined
def queue_children(job: Job, node: int, weight: Floats) -> None:
    """The larger child inherits its parent's histogram if it can, so that only the smaller one's rows are summed."""
    record, growing, rescaled = job.nodes[node], job.growing[node], False
    left = np.int64(record.left)
    for child in range(left, max(left + 1, record.missing) + 1):
        (mass, classes), rows = census(job.tallies[child]), job.rows[place_of(job.growing[child])]
        if classes > 1 and mass < _LIGHT * math.sqrt(len(rows)):
            rescale(job.growing[child], rows, weight, job.by_row, job.tallies[child])
            rescaled = True
    smaller = left + (2 * job.growing[left].end > growing.start + growing.end)
    larger = 2 * left + 1 - smaller
    if growing.tag and may_split(job, larger):
        _tag_children(job, growing.tag, smaller, larger)
    inherits = growing.slot != NONE and not rescaled and may_split(job, larger) and _pays_to_keep_bins(job, larger)
    if not inherits:
        _free_slot(job, growing.slot)
    for child in (smaller, larger):
        if child == larger and inherits:
            _inherit(job, growing.slot, smaller, larger)
        elif may_split(job, child):
            queue(job, child)


@inlined
def _tag_children(job: Job, tag: int, smaller: int, larger: int) -> None:
    progress, own = job.progress[0], job.growing[smaller]
    if progress.n_tags < _MOST_TAGS and (own.end - own.start) * MAX_BINS > len(job.tags):
        own.tag = progress.n_tags = progress.n_tags + 1
    mark(job.tags, job.rows[place_of(own)], own.tag)
    job.growing[larger].tag = tag


@inlined
def _inherit(job: Job, slot: int, smaller: int, larger: int) -> None:
    """Whichever node does the subtracting goes on top, so that it is not searched after the other."""
    job.growing[larger].slot = slot
    if job.growing[smaller].slot == NONE:
        job.growing[larger].source = smaller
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
