"""YAML as a tree of nodes that know their lines, with all its problems gathered before any is reported."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ensemble.core.errors import InputError, located, quoted, suggestion
from ensemble.data.limits import check_limit
from ensemble.registry.specs import spec_of

MAX_BYTES = 10_000_000
MAX_NESTING = 40
MAX_VALUES = 400_000
"""With every alias written out."""
_PROBLEMS_SHOWN = 30

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Document:
    def __init__(self, source: str) -> None:
        self.source = source
        self._problems: dict[tuple[int, str], None] = {}
        self.complaints = 0

    def parse(self, text: str) -> Node:
        try:
            self._check_size(text)
            return yaml.compose(text, _Loader) or MappingNode("", [])
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text.splitlines()) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, text.find(chr(max(0, int(error.character))))) + 1
            raise located(self.source, line, "This is not YAML text: it holds a control character.") from None

    def complain(self, node: Node, problem: str) -> None:
        self.complaints += 1
        self._problems[node.start_mark.line + 1 if node.start_mark else 0, problem] = None

    def raise_problems(self) -> None:
        if self._problems:
            problems = sorted(self._problems, key=lambda problem: problem[0])
            lines = [str(located(self.source, line or None, problem)) for line, problem in problems[:_PROBLEMS_SHOWN]]
            more = [f"... and {len(problems) - len(lines):,} more."] if len(problems) > len(lines) else []
            raise InputError("\n".join(lines + more))

    def entries(self, node: Node, what: str, keys: Collection[str] | None = None) -> dict[str, Node]:
        """A mapping's values by key, with `<<` merged in. Keys that repeat, or are not among `keys`, are problems."""
        if not isinstance(node, MappingNode):
            self.complain(node, f"{what} must be a mapping of `key: value` pairs, not {described(node)}.")
            return {}
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                self.complain(key, f"A key must be text, not {described(key)}.")
            elif key.value == "<<":
                for other in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self.entries(other, what, keys) | merged
            elif key.value in own:
                self.complain(key, f"{quoted(key.value)} is given twice. Remove one.")
            elif keys is not None and key.value not in keys:
                self.complain(key, f"{what} has no key {quoted(key.value)}. {suggestion(key.value, keys)}")
            else:
                own[key.value] = value
        return merged | own

    def _check_size(self, text: str) -> None:
        sizes: dict[str | None, int] = {}
        values, open_at = 0, []
        events: Any = yaml.parse(text, _Loader)
        for event in events:
            if isinstance(event, yaml.AliasEvent):
                values += sizes.get(event.anchor, 1)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_at.append((event.anchor, values))
                sizes[event.anchor] = MAX_VALUES + 1  # An alias inside its own anchor never ends.
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start = open_at.pop()
                sizes[anchor] = values - start + 1
            values += 1
            if len(open_at) > MAX_NESTING or values > MAX_VALUES:
                nesting, aliases = (
                    f"{MAX_NESTING} levels of nesting",
                    f"{MAX_VALUES:,} values, with aliases written out",
                )
                limit = nesting if len(open_at) > MAX_NESTING else aliases
                raise located(self.source, event.start_mark.line + 1, f"The config passes the limit of {limit}.")

    def _syntax_error(self, error: yaml.MarkedYAMLError, lines: list[str]) -> InputError:
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
        if "\t" in lines[line - 1][: len(lines[line - 1]) - len(lines[line - 1].lstrip())]:
            return located(self.source, line, "This line is indented with a tab, which YAML forbids. Use spaces.")
        if "\xa0" in "".join(lines[max(0, line - 2) : line]):
            return located(self.source, line, "This line or the last has a no-break space. Retype it as a plain one.")
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        return located(self.source, line, f"This is not valid YAML: {error.problem}{context}.")


def described(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        return "a mapping" if isinstance(node, MappingNode) else "a list"
    return f"the text {quoted(node.value)}" if node.style else quoted(node.value) if node.value else "empty"


def node_of(value: Any, mark: Any = None, depth: int = 0) -> Node:
    """The node that YAML would give for a Python value. A model becomes its spec."""
    check_limit("levels of nesting in the config", depth, MAX_NESTING, "Does it contain itself?")
    if isinstance(value, Mapping):
        pairs = [(node_of(str(key), mark), node_of(item, mark, depth + 1)) for key, item in value.items()]
        return MappingNode("", pairs, mark)
    if isinstance(value, list | tuple | range | np.ndarray):
        return SequenceNode("", [node_of(item, mark, depth + 1) for item in value], mark)
    if isinstance(value, str | os.PathLike):
        return ScalarNode("", str(value), mark, style="'")
    if value is None or isinstance(value, int | float | np.number | np.bool_):
        return ScalarNode("", re.sub("inf|nan", r".\g<0>", "null" if value is None else str(value).lower()), mark)
    if hasattr(value, "fit") and not isinstance(value, type):
        return node_of(spec_of(value), mark, depth + 1)
    raise InputError(f"A config holds text, numbers, lists, mappings and models, not a {type(value).__name__}.")
