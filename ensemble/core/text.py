"""Keeping users' text as text, in a terminal and in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]+")


def encoding_of(content: bytes, legacy: str = "cp1252") -> str | None:
    """A Unicode encoding that fits, or else the legacy one if that does."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "utf_32", legacy], threshold=100, preemptive_behaviour=False
    )
    # They stand in the order of how much like prose they read, which says little about a table or a config.
    return min((match.encoding for match in matches), key=lambda name: not name.startswith("utf"), default=None)


def printable(value: object) -> str:
    """Spell out control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay as they are."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Lay out rows as CSV that is safe to open in a spreadsheet. None and NaN become empty cells."""
    text = io.StringIO()
    cells = ([spreadsheet_safe(c) if isinstance(c, str) else c if c == c else None for c in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def shortened(text: str, most: int) -> str:
    """Cut out the middle, since names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def counted(number: int, noun: str) -> str:
    """Return `1 row`, `2,000 rows` or `3 classes`."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def aligned(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Lay out rows as a plain table, with the first `left` columns flush left and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [f"{'<' if position < left else '>'}{width}" for position, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, sides)).rstrip() for row in cells)
