"""Expanding a model's `grid` into one model for each combination of values."""

import itertools
import math
from collections.abc import Iterator

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ensemble.core.errors import InputError, quoted
from ensemble.data.limits import check_limit
from ensemble.experiment.config.document import Document, described, node_of
from ensemble.experiment.config.values import spelled_out

MAX_MODELS = 5_000


def grid_points(document: Document, name: str, node: Node, so_far: int) -> Iterator[tuple[str, Node]]:
    """Yield each point's name, such as `boosted[n_estimators=10]`, and its node. With no grid, the model itself."""
    model = spelled_out(document, node)
    grid = document.entries(model, quoted(name)).get("grid")
    axes = {} if grid is None else document.entries(grid, "grid")
    for path, values in axes.items():
        if not (isinstance(values, SequenceNode) and values.value):
            raise InputError(f"In a grid, {path} must be a list with at least one value, not {described(values)}.")
    size = math.prod(len(values.value) for values in axes.values())
    check_limit("models, counting each point of a grid", so_far + size, MAX_MODELS, "Make the grid size smaller.")
    base = _without(document, model, "grid")
    outer_first = sorted(axes, key=lambda path: len(_steps(path)))
    for point in itertools.product(*(values.value for values in axes.values())):
        chosen, changed = dict(zip(axes, point, strict=True)), base
        for path in outer_first:
            changed = _with(document, changed, _steps(path), chosen[path])
        settings = ",".join(f"{path}={_spelling(value)}" for path, value in chosen.items())
        yield (f"{name}[{settings}]" if settings else name), changed


def _steps(path: str) -> list[str]:
    return path.replace("__", ".").split(".")


def _without(document: Document, node: MappingNode, name: str) -> Node:
    keys = {key.value: key for key, _ in node.value if isinstance(key, ScalarNode)}
    entries = document.entries(node, "a model").items()
    pairs = [(keys.get(key) or node_of(key, value.start_mark), value) for key, value in entries if key != name]
    return MappingNode("", pairs, node.start_mark)


def _with(document: Document, node: Node, steps: list[str], value: Node) -> Node:
    """A copy of `node` with `value` at the end of the path."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(node, SequenceNode):
        if not (step.isdecimal() and int(step) < len(node.value)):
            raise InputError(
                f"A grid picks from a list by position, 0 to {len(node.value) - 1}, not by {quoted(step)}."
            )
        items = [_with(document, item, rest, value) if at == int(step) else item for at, item in enumerate(node.value)]
        return SequenceNode("", items, node.start_mark)
    model = spelled_out(document, node)
    inner = document.entries(model, "a model").get(step)
    if rest and inner is None:
        raise InputError(f"The grid sets {'.'.join(steps)}, but the model has no `{step}`. Give it one, with a type.")
    pair = node_of(step, value.start_mark), _with(document, inner or value, rest, value)
    return MappingNode("", [*_without(document, model, step).value, pair], node.start_mark)


def _spelling(node: Node) -> str:
    if isinstance(node, ScalarNode):
        return str(node.value or "null")
    if isinstance(node, SequenceNode):
        return f"({' '.join(map(_spelling, node.value))})"
    settings = [
        _spelling(value) if key.value == "type" else f"{key.value}={_spelling(value)}" for key, value in node.value
    ]
    return settings[0] if len(settings) == 1 else f"({' '.join(settings)})"
