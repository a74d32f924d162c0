"""The one rule for whether two names, labels or classes are the same, whatever they come from.

A text stands for the known one that it equals. Failing that, it stands for the only one that it equals under ever
looser readings: `plain`, then `folded`, then by `value`.
"""

import difflib
import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from attrs import frozen

UNKNOWN = -1
ALWAYS_MISSING = frozenset({"", "?"})

_WHOLE_WITH_FRACTION = re.compile(r"([+-]?\d+)(?:\.0*|,00?)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]\d{1,3})?")
_QUOTED = re.compile(r"""b?(['"])(.+)\1""")
_RAISED = re.compile("[²³¹¼-¾⁰-₉]")
"""NFKC would make 102 of 10²."""
_RUNS_OF_LETTERS = re.compile(r"(?:([a-z])\1++)++")
_BOOLEANS = {"false": Decimal(0), "true": Decimal(1)}
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí", "да"})
_NEAREST_AMONG = 5_000


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or pandas' NA or NaT."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def spelling(cell: Any) -> str:
    """A value of any type as text."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def plain(text: str) -> str:
    """Without what no reader tells apart: spacing, Unicode's forms of a letter, and the `.0` of a whole number."""
    text = " ".join(
        unicodedata.normalize("NFKC" if text.isascii() or not _RAISED.search(text) else "NFC", text).split()
    )
    return whole[1] if text.endswith(("0", ".")) and (whole := _WHOLE_WITH_FRACTION.fullmatch(text)) else text


def folded(text: str) -> str:
    """Also without what retyping and exporting change: letter case, an underscore for a space, and quotes."""
    return _unquoted(text).replace("_", " ").casefold()


def value(text: str) -> Decimal | None:
    """The number that a text spells. A boolean is 0 or 1."""
    text = _unquoted(text)
    return Decimal(text) if _NUMBER.fullmatch(text) else _BOOLEANS.get(text.lower())


def _unquoted(text: str) -> str:
    return plain(inner[2]) if (inner := _QUOTED.fullmatch(text := plain(text))) else text


def _is_code(text: str) -> bool:
    """In so few letters, or in genotypes and ratings such as RrYy and Aaa, the case may be the whole meaning."""
    is_short = sum(letter.lower() != letter.upper() for letter in text) <= 2 and text.casefold() not in _SHORT_WORDS
    return is_short or _RUNS_OF_LETTERS.fullmatch(text.lower()) is not None


@frozen(slots=False)
class Matcher:
    """Finds texts among the `known` ones."""

    known: Sequence[str]
    are_names: bool = False
    """In a column's name, letter case never counts, unless it tells two apart."""

    def position(self, text: str) -> int:
        """UNKNOWN if it stands for none of them, or for several."""
        if text in self._exact:
            return self._exact[text]
        for reading, positions in self._readings:
            if found := positions.get(reading(text)):
                return found[0] if len(found) == 1 else UNKNOWN
        return UNKNOWN

    def nearest(self, text: str) -> str | None:
        """The known one that is spelled most like it, if any is at all."""
        by_folded = {folded(known): known for known in self.known[:_NEAREST_AMONG]}
        return next(map(by_folded.get, difflib.get_close_matches(folded(text[:100]), by_folded, 1, 0.3)), None)

    @functools.cached_property
    def _exact(self) -> dict[str, int]:
        return {text: position for position, text in enumerate(self.known)}

    @functools.cached_property
    def _readings(self) -> list[tuple[Callable[[str], Hashable], dict[Hashable, list[int]]]]:
        case_counts = not self.are_names and all(map(_is_code, self.known))
        readings = (plain, _unquoted if case_counts else folded, value)
        return [(reading, _grouped(self.known, reading)) for reading in readings]


def _grouped(texts: Iterable[str], reading: Callable[[str], Hashable]) -> dict[Hashable, list[int]]:
    positions = defaultdict(list)
    for position, text in enumerate(texts):
        if (key := reading(text)) is not None:
            positions[key].append(position)
    return dict(positions)


def _alike(texts: Sequence[str], reading: Callable[[str], Hashable]) -> list[list[str]]:
    keys = list(map(reading, texts))
    groups = _grouped(texts, reading).values() if len(set(keys)) < len(keys) else ()
    return [[texts[at] for at in group] for group in groups if len(group) > 1]


def respellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Among a training column's spellings, map each that is another's label to the commonest spelling of that label."""
    groups = _alike(list(counts), lambda text: plain(text).casefold())
    cases = [set(map(plain, group)) for group in groups]
    # Nobody types aB3xY for Ab3Xy by accident. Where words vary in case, though, codes of two letters do too.
    is_deliberate = any(sum(map(_is_oddly_cased, case)) > 1 for case in cases)
    is_careless = any(len(case) > 1 and not _is_code(min(case)) for case in cases)
    respelled: dict[str, str] = {}
    for group in groups:
        folds = not is_deliberate and (not _is_code(group[0]) or (is_careless and sum(map(str.isalpha, group[0])) == 2))
        for same in [group] if folds else _alike(group, plain):
            usual = min(same, key=lambda text: (-counts[text], not text.istitle(), len(text), text))
            respelled |= {text: usual for text in same if text != usual}
    return respelled


def _is_oddly_cased(text: str) -> bool:
    return text not in (text.lower(), text.upper(), text.title(), text.capitalize())


def look_alikes(labels: Sequence[str]) -> list[list[str]]:
    """The groups of labels that count as different, but differ only in letter case or a closing punctuation mark."""
    return _alike(labels, lambda text: text.casefold().rstrip(".,;:!") or text)
