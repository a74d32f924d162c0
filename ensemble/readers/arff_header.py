"""ARFF's tokens, and the declarations above `@data`."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import attrs

from ensemble.core.errors import InputError, located, quoted, suggestion
from ensemble.data.cells.java_dates import java_format
from ensemble.data.limits import check_shape
from ensemble.data.schema import Column

_TOKEN = re.compile(r"""[^\x00-\x20,%{}'"]+|'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|%.*|[{}'"]|,(?=[ \t]*+,)""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))
_TYPES = ("numeric", "real", "integer", "string", "date")
EMPTY_CELL = ","
"""The token that stands between two commas with nothing else between them."""


def tokens_of(line: str) -> list[str]:
    """Split a line, without its comment. A quoted token keeps its quotes, which tell `'?'` from `?`."""
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if ("'" in line and "'" in tokens) or ('"' in line and '"' in tokens):
        raise InputError("A quote is never closed. Inside quotes, write an apostrophe as \\'.")
    return tokens


def unquoted(token: str) -> str:
    return _ESCAPE.sub(_unescape, token[1:-1]) if token[0] in "'\"" else token


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else _ESCAPED.get(match[1], match[1])


def java_number(text: str) -> float | None:
    """Read a number, also in the forms `1d`, `2f` and `0x1p3`."""
    if "_" in text:
        return None
    with suppress(ValueError):
        return float(text)
    bare = text[:-1] if text.endswith(("d", "D", "f", "F")) else text
    with suppress(ValueError, OverflowError):
        return float.fromhex(bare) if "x" in bare.lower() and "p" in bare.lower() else float(bare)
    return None


def weight_of(token: str) -> float:
    weight = java_number(unquoted(token))
    if weight is None or not 0 <= weight < math.inf:
        raise InputError(f"The weight {quoted(token)} must be a finite number, 0 or more.")
    return weight


@attrs.define
class Header:
    columns: dict[str, Column] = attrs.field(factory=dict)
    strings: set[str] = attrs.field(factory=set)
    """The names of the string attributes."""
    inputs: list[str] = attrs.field(factory=list)
    outputs: list[str] = attrs.field(factory=list)
    """KEEL's files name these two."""
    n_lines: int = 0


def read_header(lines: Iterator[str], source: str) -> Header:
    """Consume the lines up to `@data`."""
    header = Header()
    columns = header.columns
    has_relation, number = False, 1
    for number, line in enumerate(lines, 1):
        try:
            if not (tokens := [token for token in tokens_of(line) if token != EMPTY_CELL]):
                continue
            keyword = tokens[0].lower()
            if keyword == "@relation" and not has_relation:
                has_relation = True
            elif keyword == "@attribute" and has_relation:
                column = _attribute(tokens[1:])
                if columns.setdefault(column.name, column) is not column:
                    raise InputError(f"Two attributes are called {quoted(column.name)}. Give each its own name.")
                if tokens[2].lower() == "string":
                    header.strings.add(column.name)
                check_shape(0, len(columns))
            elif keyword.removesuffix("s") in ("@input", "@output") and columns:
                (header.inputs if "in" in keyword else header.outputs).extend(_declared(tokens[1:], columns))
            elif keyword == "@data" and columns:
                if len(tokens) > 1:
                    raise InputError("The rows must start on the line after @data.")
                return attrs.evolve(header, n_lines=number)
            else:
                expected = "@attribute or @data" if columns else "@attribute" if has_relation else "@relation"
                raise InputError(f"Expected {expected}, but found {quoted(tokens[0])}.")
        except InputError as error:
            raise located(source, number, str(error)) from None
    raise located(source, number, "The file ends before @data. Is it cut off?")


def _declared(tokens: list[str], columns: dict[str, Column]) -> list[str]:
    for name in (names := list(map(unquoted, tokens))):
        if name not in columns:
            raise InputError(f"{quoted(name)} is not an attribute. {suggestion(name, columns)}")
    return names


def _attribute(tokens: list[str]) -> Column:
    if len(tokens) < 2 or tokens[0] in ("{", "}"):
        raise InputError("@attribute needs a name and a type.")
    name, kind, rest = unquoted(tokens[0]), tokens[1].lower(), tokens[2:]
    labels: tuple[str, ...] | None = () if kind == "string" else None
    date_format = None
    if kind == "{":
        labels = _labels(name, rest)
        rest = rest[len(labels) + 1 :]
    elif kind == "date":
        has_pattern = bool(rest) and rest[0] != "{"
        date_format = java_format(unquoted(rest[0]) if has_pattern else "yyyy-MM-dd'T'HH:mm:ss")
    elif kind == "relational":
        raise InputError(f"{quoted(name)} is relational, which is not supported. Flatten it into plain columns first.")
    elif kind.partition("[")[0] not in _TYPES[:3] and kind != "string":
        hint = suggestion(kind, _TYPES)
        raise InputError(f"{quoted(name)} has the unknown type {quoted(tokens[1])}. {hint} Quote a name with spaces.")
    weighted = rest[-3::2] == ["{", "}"]
    return Column(name, labels, date_format, weight_of(rest[-2]) if weighted else 1.0)


def _labels(name: str, tokens: list[str]) -> tuple[str, ...]:
    if "}" not in tokens or "{" in tokens[: tokens.index("}")]:
        raise InputError(f"The labels of {quoted(name)} need a closing brace, on the same line.")
    labels = tuple(map(unquoted, tokens[: tokens.index("}")]))
    if len(set(labels)) < len(labels):
        twice = Counter(labels).most_common(1)[0][0]
        raise InputError(f"{quoted(name)} declares the label {quoted(twice)} twice. Quote labels that have spaces.")
    return labels
