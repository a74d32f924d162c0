"""Dates, as milliseconds since 1970. One that names no offset is in UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError, quoted

ISO = "ISO 8601"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d")
_DATE_START = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b|\d\d?[- ][A-Za-z]{3,9}[- ,]+\d\d|[A-Za-z]{3,9} \d\d?,? \d{4}")
_ZONE_NAME = re.compile(r"\b(?:UTC|GMT)(?=[+-])|\b(UTC|GMT)\b")
_DAYS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "-/."),
    *(mark.join((*start, "%Y")) for mark in "/-." for start in (("%d", "%m"), ("%m", "%d"))),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
]
_DAYS.remove("%m.%d.%Y")  # Where dates have dots, the day comes first.
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%z", " %H:%M:%S %z"]
_JAVA_PART = re.compile(r"'((?:[^']|'')+)'|''|([A-Za-z])\2*|.", re.DOTALL)
_JAVA_RUNS = {"yy": "%y", "M": "%m", "MM": "%m", "MMM": "%b", "E": "%a", "EE": "%a", "EEE": "%a"}
_JAVA_LETTERS = dict(zip("yMdDHhmsSaEZXz", "YBdjHIMSfpAzzz", strict=True))


def looks_like_date(text: str) -> bool:
    return _DATE_START.match(text) is not None or _ISO_START.match(text) is not None


def milliseconds(text: str, date_format: str) -> float | None:
    if "UTC" in text or "GMT" in text:
        zoned = date_format == ISO or "%z" in date_format
        text = _ZONE_NAME.sub(lambda zone: "+0000" if zone[1] else "", text) if zoned else text
    try:
        if date_format == ISO and not _ISO_START.match(text):
            return None
        moment = datetime.fromisoformat(text) if date_format == ISO else datetime.strptime(text, date_format)
    except (ValueError, re.error):
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(milliseconds=1)


def read_dates(spellings: Sequence[str | None], date_format: str) -> Floats:
    """Read a column's spellings. Those that are not dates of this form give NaN."""
    return np.array([spelling and milliseconds(spelling, date_format) for spelling in spellings], dtype=np.float64)


def likely_formats(cells: list[str], known: Sequence[str | None]) -> list[str]:
    """The first known format that fits most of some cells, or else the usual formats that fit any of them."""
    for candidate in filter(None, known):
        if 2 * np.isnan(read_dates(cells, candidate)).sum() <= len(cells) and cells:
            return [candidate]
    # If day and month could change places, then batches whose days are all 12 or less would be misread.
    swapped = {_with_day_and_month_swapped(candidate) for candidate in filter(None, known)}
    usual = [candidate for cell in cells if looks_like_date(cell) for candidate in _formats_of(cell)]
    return [candidate for candidate in dict.fromkeys(usual) if candidate not in swapped]


def _formats_of(text: str) -> list[str]:
    if milliseconds(text, ISO) is not None:
        return [ISO]
    formats = (day + time for day in _DAYS for time in _TIMES if (":" in text) == bool(time))
    return [candidate for candidate in formats if milliseconds(text, candidate) is not None]


def _with_day_and_month_swapped(date_format: str) -> str:
    return re.sub("%[dm]", lambda code: "%m" if code[0] == "%d" else "%d", date_format)


def from_java_pattern(pattern: str) -> str:
    """Translate one of Java's `SimpleDateFormat` patterns, which ARFF uses, to strptime's codes."""

    def translate(part: re.Match[str]) -> str:
        if part[2] is None:
            return (part[1] or part[0]).replace("''", "'").replace("%", "%%")
        if part[2] not in _JAVA_LETTERS:
            raise InputError(f"The letter {part[2]} in the date format {quoted(pattern)} is not supported.")
        return _JAVA_RUNS.get(part[0], f"%{_JAVA_LETTERS[part[2]]}")

    return _JAVA_PART.sub(translate, pattern)
