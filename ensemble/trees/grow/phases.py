"""The growing kernel. For each batch of nodes: build histograms, find the best splits, partition the rows."""

from ensemble.core.arrays import Floats, Ints
from ensemble.data.index import LANES, Index
from ensemble.data.table import Cells
from ensemble.jit.decorators import inlined, kernel
from ensemble.jit.work_queue import PATIENCE, all_finished, assign, claim, finish, post, wait
from ensemble.trees.grow.finalize import finalize
from ensemble.trees.grow.node_queue import apply_split, may_split, queue, queue_children
from ensemble.trees.grow.nodes import init_root
from ensemble.trees.grow.partition import join_partitions, partition_rows
from ensemble.trees.split.histogram import build_histograms
from ensemble.trees.split.pooling import mark_many_labels
from ensemble.trees.split.search import find_best_split
from ensemble.trees.state import (
    BATCH,
    CONFLICT,
    GROWN,
    HISTOGRAM,
    INIT,
    NONE,
    PARTITION,
    PAUSED,
    SEARCH,
    Buffers,
    Growth,
    Record,
    TrainingRows,
    is_split,
)

PARTS_PER_THREAD = 4
_WORTH_SHARING = 8_000
"""Cells of a node, from which its columns are shared out."""
_AT_REST = 500
"""A helper waits this many times longer while a tree is growing than between trees."""
_BETWEEN_PAUSES = 50_000_000
"""Cells, after which the leader returns to Python, to hear Ctrl-C."""


@kernel
def grow_tree(index: Index, growth: Growth, buffers: Buffers, cells: Cells, sample: TrainingRows, labels: Ints) -> None:
    """Thread 0 leads, and returns when the tree is grown or growth pauses. The others return when they are idle."""
    progress, weight = growth.progress[0], growth.spread_weight if len(sample.rows) else sample.weight
    idle = effort = 0
    while idle < PATIENCE * _AT_REST:
        position = claim(growth.work_queue, buffers.thread)
        if position != NONE:
            if progress.phase == HISTOGRAM:
                build_histograms(index, growth, buffers, growth.items[position])
            elif progress.phase == SEARCH:
                find_best_split(index, growth, buffers, growth.items[position], growth.best_sides[position])
            else:
                partition_rows(index, growth, buffers, growth.items[position])
            finish(growth.work_queue)
            idle = 0
        elif buffers.thread or not all_finished(growth.work_queue):
            wait(growth.work_queue, buffers.thread)
            idle += 0 if buffers.thread == 0 else _AT_REST if progress.phase >= PAUSED else 1
        else:
            if progress.phase == INIT and not init_root(growth, sample, weight):
                progress.phase = CONFLICT
                return
            if progress.phase == INIT:
                mark_many_labels(index, growth, buffers.group_labels)
            _conclude_phase(index, growth, weight, labels)
            if progress.phase == HISTOGRAM and progress.n_waiting == 0:
                finalize(index, growth, cells)
                progress.phase = GROWN
                return
            if progress.phase == HISTOGRAM and (
                effort > _BETWEEN_PAUSES or progress.n_labels + len(growth.subsets) + BATCH > len(labels)
            ):
                progress.phase = PAUSED
                return
            effort += _post_items(index, growth, buffers)


@inlined
def _conclude_phase(index: Index, growth: Growth, weight: Floats, labels: Ints) -> None:
    progress = growth.progress[0]
    if progress.phase == INIT and may_split(growth, 0):
        queue(growth, 0)
    for node in growth.waiting[: progress.n_batch]:
        if progress.phase == HISTOGRAM:
            growth.growing[node].source = NONE
        elif progress.phase == SEARCH:
            apply_split(index, growth, node, labels)
        elif progress.phase == PARTITION and is_split(growth, node):
            join_partitions(growth, node)
            queue_children(growth, node, weight)
    progress.phase = SEARCH if progress.phase == HISTOGRAM else PARTITION if progress.phase == SEARCH else HISTOGRAM


@inlined
def _post_items(index: Index, growth: Growth, buffers: Buffers) -> int:
    """Post the items of the next phase, and return how many cells they cover."""
    progress, limits = growth.progress[0], growth.limits[0]
    if progress.phase == HISTOGRAM:
        progress.n_batch = min(limits.batch, progress.n_waiting)
        progress.n_waiting -= progress.n_batch
        for position in range(progress.n_batch):
            growth.waiting[position] = growth.waiting[BATCH + progress.n_waiting + position]
    progress.n_items = effort = subsets_used = 0
    for node in growth.waiting[: progress.n_batch]:
        growing, first = growth.growing[node], progress.n_items
        n_cells = _cells_to_work_on(growth, node)
        if n_cells:
            _add_items(growth, node, n_cells, len(index.n_bins))
        if progress.phase == SEARCH:
            for position in range(first, progress.n_items):
                growth.items[position].subset_start = growth.items[position].subset_end = subsets_used
                subsets_used += min(len(buffers.side_of_label), growing.end - growing.start)
        effort += n_cells
    post(growth.work_queue, progress.n_items)
    return effort


@inlined
def _cells_to_work_on(growth: Growth, node: int) -> int:
    """0 if the node sits this phase out."""
    phase, limits, growing = growth.progress[0].phase, growth.limits[0], growth.growing[node]
    if phase == PARTITION:
        return growing.end - growing.start if is_split(growth, node) else 0
    if phase == HISTOGRAM and growing.source == NONE:
        return 0
    summed = growth.growing[growing.source] if phase == HISTOGRAM else growing
    return (summed.end - summed.start + limits.mean_bins) * min(limits.n_columns, limits.max_features)


@inlined
def _add_items(growth: Growth, node: int, n_cells: int, n_columns: int) -> None:
    """Histograms are shared out by blocks of columns, searches by columns, and partitions by rows."""
    progress, limits, growing = growth.progress[0], growth.limits[0], growth.growing[node]
    width, n_rows = LANES if progress.phase == HISTOGRAM else 1, growing.end - growing.start
    n_units = (n_columns + width - 1) // width
    parts = max(1, min(_most_parts(limits, progress.phase, n_units), n_cells // _WORTH_SHARING))
    for part in range(parts):
        item = growth.items[progress.n_items]
        item.node, item.first_column = node, width * (n_units * part // parts)
        item.end_column = min(width * (n_units * (part + 1) // parts), n_columns)
        item.first_row = growing.start + n_rows * part // parts
        item.end_row = growing.start + n_rows * (part + 1) // parts
        home = part * limits.threads // parts if parts > 1 else node if growing.slot == NONE else growing.slot
        assign(growth.work_queue, progress.n_items, home % limits.threads)
        progress.n_items += 1


@inlined
def _most_parts(limits: Record, phase: int, n_units: int) -> int:
    """Only searches take uneven time, and so gain from small parts. Columns that are drawn at random stay together."""
    if phase == PARTITION or limits.threads == 1:
        return limits.threads
    if limits.max_features < limits.n_columns:
        return 1
    return min(n_units, limits.threads * (PARTS_PER_THREAD if phase == SEARCH else 1))
