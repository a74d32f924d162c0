"""Keeping users' text as text, in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]+")


def encoding_of(content: bytes, among: Sequence[str] | None = None) -> str | None:
    """None if it is not text."""
    import chardet

    era, whole = chardet.EncodingEra.MODERN_WEB, max(1, len(content))
    found = chardet.detect(content, encoding_era=era, max_bytes=whole, prefer_superset=True, include_encodings=among)
    return found["encoding"]


def printable(value: object) -> str:
    """Spell out control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay as they are."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Lay out rows as CSV that is safe to open in a spreadsheet. None and NaN become empty cells."""
    lines: list[str] = []
    cells = ([spreadsheet_safe(c) if isinstance(c, str) else c if c == c else None for c in row] for row in rows)
    # The writer quotes only those line breaks that its own terminator has.
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(cells)
    return "".join(f"{line[:-2]}\n" for line in lines)


def shortened(text: str, most: int) -> str:
    """Cut out the middle, since names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def counted(number: int, noun: str) -> str:
    """Return `1 row`, `2,000 rows` or `3 classes`."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f", and {len(items) - most:,} more" if len(items) > most else "")


def aligned(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Lay out rows as a plain table, with the first `left` columns flush left and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [f"{'<' if position < left else '>'}{width}" for position, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, sides, strict=True)).rstrip() for row in cells)
