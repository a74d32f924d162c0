"""The growing kernel. A batch of nodes is summed, searched and sent down, by any threads that are at hand."""

from ensemble.core.arrays import Floats, Ints
from ensemble.data.index import LANES, Index
from ensemble.data.table import Cells
from ensemble.jit.decorators import inlined, kernel
from ensemble.jit.work_queue import PATIENCE, all_finished, assign, claim, finish, post, wait
from ensemble.learners.trees.nodes import harvest, plant
from ensemble.learners.trees.pooling import mark_many_labels
from ensemble.learners.trees.search import search_item
from ensemble.learners.trees.sending import join_stretches, send_item
from ensemble.learners.trees.splitting import choose, may_split, queue, queue_children
from ensemble.learners.trees.state import (
    BATCH,
    CONFLICT,
    GROWN,
    NONE,
    PAUSED,
    PLANT,
    SEARCH,
    SEND,
    SUM,
    Job,
    Record,
    Sample,
    Scratch,
)
from ensemble.learners.trees.survey import sum_item

PARTS_PER_THREAD = 4
_WORTH_SHARING = 8_000
"""Cells of a node, from which its columns are shared out."""
_AT_REST = 500
"""A helper waits this many times longer while a tree is growing than between trees."""
_BETWEEN_PAUSES = 50_000_000
"""Cells, after which the leader returns to Python, to hear Ctrl-C."""


@kernel
def work(index: Index, job: Job, scratch: Scratch, cells: Cells, sample: Sample, labels: Ints) -> None:
    """Thread 0 leads, and returns when the tree is grown or growth pauses. The others return when they are idle."""
    progress, weight = job.progress[0], job.spread_weight if len(sample.rows) else sample.weight
    idle = effort = 0
    while idle < PATIENCE * _AT_REST:
        position = claim(job.board, scratch.thread)
        if position != NONE:
            if progress.phase == SUM:
                sum_item(index, job, scratch, job.items[position])
            elif progress.phase == SEARCH:
                search_item(index, job, scratch, job.items[position], job.best_sides[position])
            else:
                send_item(index, job, scratch, job.items[position])
            finish(job.board)
            idle = 0
        elif scratch.thread or not all_finished(job.board):
            wait(job.board, scratch.thread)
            idle += 0 if scratch.thread == 0 else _AT_REST if progress.phase >= PAUSED else 1
        else:
            if progress.phase == PLANT and not plant(job, sample, weight):
                progress.phase = CONFLICT
                return
            if progress.phase == PLANT:
                mark_many_labels(index, job, scratch.group_labels)
            _conclude_phase(index, job, weight, labels)
            if progress.phase == SUM and progress.n_waiting == 0:
                harvest(index, job, cells)
                progress.phase = GROWN
                return
            if progress.phase == SUM and (
                effort > _BETWEEN_PAUSES or progress.n_labels + len(job.subsets) > len(labels)
            ):
                progress.phase = PAUSED
                return
            effort += _post_items(index, job, scratch)


@inlined
def _conclude_phase(index: Index, job: Job, weight: Floats, labels: Ints) -> None:
    progress = job.progress[0]
    if progress.phase == PLANT and may_split(job, 0):
        queue(job, 0)
    for node in job.waiting[: progress.n_batch]:
        if progress.phase == SUM:
            job.growing[node].source = NONE
        elif progress.phase == SEARCH:
            choose(index, job, node, labels)
        elif progress.phase == SEND and job.nodes[node].left != node:
            join_stretches(job, node)
            queue_children(job, node, weight)
    progress.phase = SEARCH if progress.phase == SUM else SEND if progress.phase == SEARCH else SUM


@inlined
def _post_items(index: Index, job: Job, scratch: Scratch) -> int:
    """Post the items of the next phase, and return how many cells they cover."""
    progress, rules = job.progress[0], job.rules[0]
    if progress.phase == SUM:
        progress.n_batch = min(rules.batch, progress.n_waiting)
        progress.n_waiting -= progress.n_batch
        for position in range(progress.n_batch):
            job.waiting[position] = job.waiting[BATCH + progress.n_waiting + position]
    progress.n_items = effort = subsets_used = 0
    for node in job.waiting[: progress.n_batch]:
        growing, first = job.growing[node], progress.n_items
        n_cells = _cells_to_work_on(job, node)
        if n_cells:
            _add_items(job, node, n_cells, len(index.n_bins))
        if progress.phase == SEARCH:
            for position in range(first, progress.n_items):
                job.items[position].subset_start = job.items[position].subset_end = subsets_used
                subsets_used += min(len(scratch.side_of_label), growing.end - growing.start)
        effort += n_cells
    post(job.board, progress.n_items)
    return effort


@inlined
def _cells_to_work_on(job: Job, node: int) -> int:
    """0 if the node sits this phase out."""
    phase, rules, growing = job.progress[0].phase, job.rules[0], job.growing[node]
    if phase == SEND:
        return 0 if job.nodes[node].left == node else growing.end - growing.start
    if phase == SUM and growing.source == NONE:
        return 0
    summed = job.growing[growing.source] if phase == SUM else growing
    return (summed.end - summed.start + rules.mean_bins) * min(rules.n_columns, rules.max_features)


@inlined
def _add_items(job: Job, node: int, n_cells: int, n_columns: int) -> None:
    """Sums are shared out by blocks of columns, searches by columns, and sending by rows."""
    progress, rules, growing = job.progress[0], job.rules[0], job.growing[node]
    width, n_rows = LANES if progress.phase == SUM else 1, growing.end - growing.start
    n_units = (n_columns + width - 1) // width
    parts = max(1, min(_most_parts(rules, progress.phase, n_units), n_cells // _WORTH_SHARING))
    for part in range(parts):
        item = job.items[progress.n_items]
        item.node, item.first_column = node, width * (n_units * part // parts)
        item.end_column = min(width * (n_units * (part + 1) // parts), n_columns)
        item.first_row = growing.start + n_rows * part // parts
        item.end_row = growing.start + n_rows * (part + 1) // parts
        home = part * rules.threads // parts if parts > 1 else node if growing.slot == NONE else growing.slot
        assign(job.board, progress.n_items, home % rules.threads)
        progress.n_items += 1


@inlined
def _most_parts(rules: Record, phase: int, n_units: int) -> int:
    """Only searches take uneven time, and so gain from small parts. Columns that are drawn at random stay together."""
    if phase == SEND or rules.threads == 1:
        return rules.threads
    if rules.max_features < rules.n_columns:
        return 1
    return min(n_units, rules.threads * (PARTS_PER_THREAD if phase == SEARCH else 1))
