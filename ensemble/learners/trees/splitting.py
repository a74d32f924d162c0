"""Starting a tree, and carrying out the splits that the search chose."""

import math

import numpy as np

from ensemble.core.arrays import TIE, Floats, Int, Ints
from ensemble.core.compiled import inlined, kernel, vector_kernel
from ensemble.data.index import MISSING, NUMERIC, Index
from ensemble.learners.trees.histogram import pays_to_bin
from ensemble.learners.trees.impurity import first_best, left_is_heavier
from ensemble.learners.trees.state import ABSENT, BATCH, LEFT, NONE, RIGHT, Job, Record
from ensemble.learners.trees.tree import MASK_BITS

_LIGHT = 2**50
"""A node with less mass than this has lost digits, and gets a finer unit."""


@vector_kernel
def plant(job: Job) -> int:
    """Make the root from the rows that have weight. Return how many rows wait to be searched."""
    progress = job.progress[0]
    progress.n_nodes = progress.n_labels = progress.depth = progress.head = progress.tail = 0
    progress.n_free_slots = len(job.free_slots)
    for slot in range(len(job.free_slots)):
        job.free_slots[slot] = len(job.free_slots) - 1 - slot
    size, total = 0, 0.0
    for row in range(len(job.weight)):
        job.node_of[row] = 0 if job.weight[row] > 0 else NONE
        total += job.weight[row]
    for row in range(len(job.weight)):
        job.rows[np.uint32(size)] = row
        size += job.weight[row] > 0
    root = _add_leaf(job, 0, size, 0)
    _set_masses(job, root, job.rows[:size], total)
    if _may_split(job, root):
        _enqueue(job, root, NONE, NONE)
    return _next_batch(job)


@kernel
def split_batch(index: Index, job: Job, parts: int) -> int:
    """Split each node of the batch that has a candidate. Return how many rows the next batch has."""
    progress = job.progress[0]
    for position in range(progress.batch_end - progress.head):
        node = job.queue[(progress.head + position) % len(job.queue)]
        growing = job.growing[node]
        winner, cost, cost_before = NONE, np.inf, np.inf
        for part in range(parts):
            search = job.searches[part, position]
            if search.cost < cost and cost > growing.good_enough:
                winner, cost, cost_before = part, search.cost, min(cost, search.cost_before)
        if winner == NONE:
            _free_slot(job, growing.slot)
        elif cost_before <= cost + TIE:  # An earlier candidate ties: search again, for the first that does.
            growing.good_enough, growing.sibling = cost + TIE, NONE
            _push(job, node)
        else:
            search = job.searches[winner, position]
            subset = job.subsets[winner, search.subset_start : search.subset_end]
            _split(index, job, node, search, job.best_sides[winner, position], subset)
    progress.head = progress.batch_end
    return _next_batch(job)


@inlined
def _split(index: Index, job: Job, node: int, search: Record, sides: Ints, subset: Ints) -> None:
    record, growing, tallies = job.nodes[node], job.growing[node], job.tallies
    is_nominal = index.n_labels[search.column] != NUMERIC
    left = job.progress[0].n_nodes
    record.column, record.left, record.missing = search.column, left, left + search.missing
    n_children = 3 if search.missing == ABSENT else 2
    for side in range(n_children):
        child = _add_leaf(job, growing.start, growing.end, growing.depth + 1)
        job.growing[child].unit = growing.unit
        for k in range(tallies.shape[1]):
            tallies[child, k] = (
                sides[side, k] if side != ABSENT else tallies[node, k] - sides[LEFT, k] - sides[RIGHT, k]
            )
    rank, rows = index.rank[search.column], job.rows[growing.start : growing.end]
    if is_nominal:
        _send_by_label(job, record, rank, rows, subset)
    elif not _send_by_rank(job, record, growing, rank, rows, search.cut) and n_children == 2:
        record.missing = left + (not left_is_heavier(_mass(tallies[left]), _mass(tallies[left + 1])))
    rescaled = False
    for child in range(left, left + n_children):
        if 0 < _mass(tallies[child]) < _LIGHT:
            _rescale(job, child, rows)
            rescaled = True
    if growing.depth + 1 == job.rules[0].max_depth:
        _free_slot(job, growing.slot)
        return
    middle = growing.start + _group_rows(rows, job.node_of, left, job.spare_rows)
    job.growing[left].end = job.growing[left + 1].start = middle
    smaller = left + (2 * middle > growing.start + growing.end)
    slot = growing.slot
    for child in (smaller, 2 * left + 1 - smaller):
        if _may_split(job, child):
            inherits = child != smaller and slot != NONE and not rescaled and _pays_to_keep_bins(job, child)
            _enqueue(job, child, slot if inherits else NONE, smaller if inherits else NONE)
            slot = NONE if inherits else slot
    _free_slot(job, slot)


@inlined
def _send_by_rank(job: Job, record: Record, growing: Record, rank: Ints, rows: Ints, cut: int) -> bool:
    """Move each row to its child and note the ranks beside the threshold. Return whether any value was missing."""
    left, missing, node_of = np.int32(record.left), np.int32(record.missing), job.node_of
    low, high, highest = 0, MISSING, 0
    for row in rows:
        own: Int = np.int64(rank[row])
        node_of[row] = missing if own == MISSING else left + (own > cut)
        low = max(low, own * (own <= cut))
        high = min(high, own | MISSING * (own <= cut))
        highest = max(highest, own)
    growing.low, growing.high = low, high
    return highest == MISSING


@inlined
def _send_by_label(job: Job, record: Record, rank: Ints, rows: Ints, subset: Ints) -> None:
    progress, sides = job.progress[0], job.side_of_label
    record.threshold, record.labels_start = np.nan, progress.n_labels
    for label in subset:
        job.labels[progress.n_labels] = label
        progress.n_labels += 1
        record.label_mask |= 1 << label if label < MASK_BITS else 0
        sides[label] = LEFT
    record.labels_end = progress.n_labels
    sides[-1], left = record.missing - record.left, record.left
    for row in rows:
        job.node_of[row] = left + sides[np.uint32(min(rank[row], len(sides) - 1))]
    for label in subset:
        sides[label] = RIGHT


@inlined
def _group_rows(rows: Ints, node_of: Ints, left: int, spare: Ints) -> int:
    """Put the left child's rows first, keeping the order, and return how many they are."""
    n_left = n_right = 0
    for row in rows:
        rows[np.uint32(n_left)] = spare[np.uint32(n_right)] = row
        n_left += node_of[row] == left
        n_right += node_of[row] != left
    tail = rows[n_left:]
    for position in range(n_right):
        tail[position] = spare[position]
    return n_left


@inlined
def _rescale(job: Job, node: int, rows_of_parent: Ints) -> None:
    size, total = 0, 0.0
    for row in rows_of_parent:
        if job.node_of[row] == node:
            job.spare_rows[size] = row
            size += 1
            total += job.weight[row]
    _set_masses(job, node, job.spare_rows[:size], total)


@inlined
def _set_masses(job: Job, node: int, rows: Ints, total_weight: float) -> None:
    per_weight = 2.0 ** min(61 - math.floor(math.log2(total_weight)), 1000)  # A power of 2 keeps whole weights exact.
    job.growing[node].unit = 1 / per_weight
    tally, count = job.tallies[node], 0
    for k in range(len(tally)):
        tally[k] = 0
    for row in rows:
        mass = max(1, int(job.weight[row] * per_weight + 0.5))
        job.mass[row] = mass
        tally[np.uint32(job.y[row])] += mass
        count += job.copies[row]
    tally[-1] = count


@inlined
def _mass(tally: Ints) -> int:
    mass = 0
    for k in range(len(tally) - 1):
        mass += tally[k]
    return mass


@inlined
def _add_leaf(job: Job, start: int, end: int, depth: int) -> int:
    progress = job.progress[0]
    node = progress.n_nodes
    progress.n_nodes, progress.depth = node + 1, max(progress.depth, depth)
    record, growing = job.nodes[node], job.growing[node]
    record.threshold, record.left, record.missing = np.inf, node, node
    record.column = record.labels_start = record.labels_end = record.label_mask = 0
    growing.start, growing.end, growing.depth = start, end, depth
    growing.slot, growing.sibling, growing.good_enough = NONE, NONE, -np.inf
    return node


@inlined
def _may_split(job: Job, node: int) -> bool:
    rules, growing = job.rules[0], job.growing[node]
    needed, count = max(rules.min_split, 2 * rules.min_leaf), 0
    for row in job.rows[growing.start : min(growing.end, growing.start + needed)]:
        count += job.copies[row]
    classes = 0
    for mass in job.tallies[node, :-1]:
        classes += mass > 0
    return classes > 1 and count >= needed and len(job.columns) > 0


@inlined
def _pays_to_keep_bins(job: Job, node: int) -> bool:
    rules, growing = job.rules[0], job.growing[node]
    rows = growing.end - growing.start
    return rules.max_features >= len(job.columns) and pays_to_bin(rows, rules.mean_bins, job.tallies.shape[1] - 1)


@inlined
def _enqueue(job: Job, node: int, slot: int, sibling: int) -> None:
    progress = job.progress[0]
    if slot == NONE and progress.n_free_slots > 0 and _pays_to_keep_bins(job, node):
        progress.n_free_slots -= 1
        slot = job.free_slots[progress.n_free_slots]
    job.growing[node].slot, job.growing[node].sibling = slot, sibling
    _push(job, node)


@inlined
def _push(job: Job, node: int) -> None:
    job.queue[job.progress[0].tail % len(job.queue)] = node
    job.progress[0].tail += 1


@inlined
def _free_slot(job: Job, slot: int) -> None:
    if slot != NONE:
        job.free_slots[job.progress[0].n_free_slots] = slot
        job.progress[0].n_free_slots += 1


@inlined
def _next_batch(job: Job) -> int:
    progress = job.progress[0]
    end, rows = progress.head, 0
    while end < progress.tail:
        growing = job.growing[job.queue[end % len(job.queue)]]
        follows_sibling = growing.sibling == job.queue[(end - 1) % len(job.queue)]
        if end - progress.head >= BATCH - 1 and not follows_sibling:
            break  # The last place is for a node whose histogram is made from that of the one before.
        end, rows = end + 1, rows + growing.end - growing.start
    progress.batch_end = end
    return rows


@kernel
def harvest(index: Index, job: Job, values: Floats, distribution: Floats) -> None:
    """Turn ranks into thresholds, and masses into weights and probabilities."""
    for node in range(len(distribution)):
        record, growing = job.nodes[node], job.growing[node]
        record.weight = _mass(job.tallies[node]) * growing.unit
        # Only a stump has empty branches. They answer as its third does, or else as its root.
        tally = job.tallies[node if _mass(job.tallies[node]) else 3 if _mass(job.tallies[3]) else 0]
        mass = _mass(tally)
        for k in range(distribution.shape[1]):
            distribution[node, k] = tally[k] / mass
        record.prediction = first_best(distribution[node])
        if record.left != node and record.threshold == np.inf and growing.high != MISSING:
            below, above = index.order[record.column, growing.low], index.order[record.column, growing.high]
            record.threshold = _between(values[below, record.column], values[above, record.column])


@inlined
def _between(low: float, high: float) -> float:
    middle = (low + high) / 2 if abs(low + high) < np.inf else low / 2 + high / 2
    return middle if low <= middle < high else low
