"""Telling columns that name rows from columns that describe them. There are two signs: the name, and the cells."""

import re
from collections.abc import Iterator

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.errors import quoted, warn
from ensemble.data.schema import Column
from ensemble.data.table import Table

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")
_THINGS = (
    "account|case|client|cust|customer|employee|invoice|member|order|passenger|patient|person|product|record|row|"
    "sample|serial|student|subject|transaction|user"
)
_WHOLE_NAME = re.compile(rf"s[lr]?no|rownames?|({_THINGS})(code)?(id|no|nr|num|number|key)")
_WORDS = {"id", "uid", "uuid", "guid", "identifier"}
_COUNTERS = {"index", "idx", "key", "no", "no.", "nr", "nr.", "#"}
"""These may name a measurement too."""
_FEW_LABELS = 8
_FEW_NUMBERS = 24
_ALL_DIFFER = "hardly two rows have the same value"
_CURE = "If it is one, leave it out with `ignore`, or drop it from the frame."


def is_identifier(column: Column, cells: Floats) -> bool:
    """Whether it shows both signs: it is named like one, and has another label or whole number in every row."""
    if not _may_be_one(column.name) or column.kind == "date" or len(cells) < 2 or not _all_differ(cells):
        return False
    return _is_named_like_one(column.name) or bool(np.nanmax(cells) - np.nanmin(cells) < len(cells))


def note_named_identifiers(X: Table) -> None:
    for at, column in enumerate(X.schema.columns if X.schema.named else ()):
        if _may_be_one(column.name) and is_identifier(column, X.column(at)):
            warn(_doubt(column, _ALL_DIFFER))


def likely_identifiers(X: Table) -> list[str]:
    """The names of the columns whose cells look like identifiers."""
    top = np.sort(X.take(slice(_FEW_NUMBERS)), axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        may_count = (np.diff(top, axis=0) >= 1).all(axis=0) & (top == np.floor(top)).all(axis=0)
    return [
        column.name
        for at, column in enumerate(X.schema.columns)
        if (_may_be_one(column.name) and is_identifier(column, X.column(at)))
        or (column.is_nominal and _has_few_repeats(X, at))
        or (column.kind == "numeric" and may_count[at] and _counts_rows(X.column(at)))
    ]


def identifier_doubts(X: Table) -> Iterator[tuple[str, str]]:
    """The name of each column that shows a sign, with a note. Labels that recur, as a shop's id does, are sound."""
    likely = set(likely_identifiers(X))
    for column in X.schema.columns:
        if column.name in likely:
            yield column.name, _doubt(column, _ALL_DIFFER)
        elif column.kind == "numeric" and _is_named_like_one(column.name):
            yield column.name, _doubt(column, "it is named like one") + " If it names groups, list it under `nominal`."


def _doubt(column: Column, sign: str) -> str:
    return f"{quoted(column.name)} looks like an identifier: {sign}. {_CURE}"


def _may_be_one(name: str) -> bool:
    return name.lower() in _COUNTERS or _is_named_like_one(name)


def _is_named_like_one(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    return bool(words) and (words[0] in _WORDS or words[-1] in _WORDS or bool(_WHOLE_NAME.fullmatch("".join(words))))


def _all_differ(cells: Floats) -> bool:
    known = np.sort(cells[~np.isnan(cells)])
    return bool(2 * len(known) > len(cells) and (known == np.floor(known)).all() and (known[1:] > known[:-1]).all())


def _has_few_repeats(X: Table, position: int) -> bool:
    enough = max(_FEW_LABELS, len(X) / 2)
    if len(X.schema.columns[position].labels or ()) <= enough:
        return False
    codes = X.column(position)
    return bool(np.count_nonzero(np.bincount(codes[~np.isnan(codes)].astype(np.intp)) == 1) > enough)


def _counts_rows(cells: Floats) -> bool:
    """Measurements that all differ are neither in order nor close together."""
    if len(cells) <= _FEW_NUMBERS or not np.isfinite(cells).all() or not _all_differ(cells):
        return False
    return bool(np.ptp(cells) < 2 * len(cells) or abs(np.sign(np.diff(cells)).sum()) == len(cells) - 1)
