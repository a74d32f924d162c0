"""From nodes to parameter values and model specs. A parameter's declared type decides what a scalar means."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ensemble.base.estimator import declares_parameters
from ensemble.core.errors import InputError, quoted
from ensemble.core.parameters import Parameter, parameters_of
from ensemble.experiment.config.document import MAX_NESTING, Document, described, node_of
from ensemble.registry.specs import Spec, build, with_defaults
from ensemble.registry.types import BUILT_IN, class_named, name_of
from ensemble.registry.weka import looks_like_weka, weka_spec

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "false": False}
_LOOSE_BOOLEANS = _BOOLEANS | {"yes": True, "no": False, "on": True, "off": False}
_WHOLE = re.compile(r"[-+]?[0-9](_?[0-9]){0,30}")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


def read_values(document: Document, entries: Mapping[str, Node], declared: Mapping[str, Parameter]) -> dict[str, Any]:
    """The values that pass their declarations."""
    values = {}
    for name, node in entries.items():
        before, value = document.complaints, read_value(document, node, declared.get(name))
        if document.complaints == before:
            values[name] = value
    return values


def read_value(document: Document, node: Node, declared: Parameter | None, depth: int = 0) -> Any:
    if declared is None or not declared.doc:
        return _untyped(document, node, depth)
    is_null = isinstance(node, ScalarNode) and not node.style and node.value in _NULLS
    if is_null and type(None) in declared.kinds:
        return None
    if declared.takes_model:
        return read_model(document, node, depth + 1)
    if (item := declared.item) is not None and not isinstance(node, MappingNode):
        items = node.value if isinstance(node, SequenceNode) else [] if is_null else [node]
        return [read_value(document, one, item, depth) for one in items]
    if isinstance(node, MappingNode) and dict in declared.kinds:
        return {key: _untyped(document, one, depth) for key, one in document.entries(node, declared.name).items()}
    if isinstance(node, ScalarNode):
        for meaning in _meanings(node, declared):
            if declared.accepts(meaning):
                return meaning
    hint = declared.hint(node.value) if isinstance(node, ScalarNode) else ""
    document.complain(node, f"{declared.name} must be {declared.expected}, not {described(node)}.{hint}")
    return declared.default


def _meanings(node: ScalarNode, declared: Parameter) -> list[Any]:
    if str in declared.kinds:
        return [node.value]
    word = node.value.lower()
    return [word, None if word == "none" else _LOOSE_BOOLEANS.get(word, _scalar(word or "empty"))]


def _scalar(text: str) -> Any:
    """As YAML 1.2 reads it: `no` is text, and `1e-3` is a number."""
    if text in _NULLS:
        return None
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return (
        int(text)
        if _WHOLE.fullmatch(text)
        else float(text)
        if _NUMBER.fullmatch(text)
        else _BOOLEANS.get(text.lower(), text)
    )


def _untyped(document: Document, node: Node, depth: int) -> Any:
    if depth > MAX_NESTING:
        return document.complain(node, f"The config passes the limit of {MAX_NESTING} levels of nesting.")
    if isinstance(node, ScalarNode):
        return node.value if node.style else _scalar(node.value)
    if isinstance(node, SequenceNode):
        return [_untyped(document, item, depth + 1) for item in node.value]
    entries = document.entries(node, "a parameter")
    if "type" in entries or "weka" in entries:
        return read_model(document, node, depth + 1)
    return {key: _untyped(document, item, depth + 1) for key, item in entries.items()}


def read_model(document: Document, node: Node, depth: int = 0) -> Spec | None:
    """Read a mapping with a `type` or `weka` key, or just a type or a Weka string. None if there are problems."""
    before = document.complaints
    try:
        if depth > MAX_NESTING:
            raise InputError(f"The config passes the limit of {MAX_NESTING} levels of nesting.")
        if (spec := _spec(document, spelled_out(document, node), depth)) is None or document.complaints > before:
            return None
        build(spec)
    except InputError as error:
        document.complain(node, str(error))
        return None
    return spec


def spelled_out(document: Document, node: Node) -> MappingNode:
    """A model's node in its full form, a mapping with a `type`."""
    if isinstance(node, ScalarNode) and node.value not in _NULLS:
        node = MappingNode("", [(node_of("weka" if looks_like_weka(node.value) else "type"), node)], node.start_mark)
    if not isinstance(node, MappingNode):
        raise InputError(f"A model is a type, such as stump, or a mapping with a `type`, not {described(node)}.")
    if not isinstance(scheme := document.entries(node, "a model").get("weka"), ScalarNode):
        return node
    others = [pair for pair in node.value if pair[0].value != "weka"]
    if any(key.value == "type" for key, _ in others):
        raise InputError("A model has either `type` or `weka`, not both.")
    return MappingNode(
        "", [(node_of("<<"), node_of(weka_spec(scheme.value), scheme.start_mark)), *others], node.start_mark
    )


def _spec(document: Document, node: MappingNode, depth: int) -> Spec | None:
    named = document.entries(node, "a model").get("type")
    if not isinstance(named, ScalarNode):
        raise InputError(
            "A model needs a `type`, as in `type: tree`, with a space after the colon. See `ensemble list`."
        )
    try:
        kind = class_named(named.value)
    except InputError as error:
        document.complain(named, str(error))
        return None
    declared = parameters_of(kind) if declares_parameters(kind) else {}
    signature = inspect.signature(kind).parameters if not declared else {}
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.values())
    entries = document.entries(node, quoted(named.value), None if takes_any else ["type", *declared, *signature])
    values = {
        name: read_value(document, one, declared.get(name), depth) for name, one in entries.items() if name != "type"
    }
    return with_defaults(Spec({"type": name_of(kind) if kind in BUILT_IN.values() else named.value} | values))
