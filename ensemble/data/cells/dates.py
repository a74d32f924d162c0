"""Dates, as milliseconds since 1970, and times of day. A date that names no offset is in UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.data.cells.java_dates import JAVA, java_milliseconds
from ensemble.data.schema import TIME_OF_DAY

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
_TIME = re.compile(r"(?:1899-12-31 )?([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])m)?", re.IGNORECASE)
"""A workbook holds a time of day as a moment of the day before its calendar starts."""
_SHORT_DAY = re.compile(r"^(\d\d?)[-/](\d\d?)[-/]")
_FIRST_PART = re.compile(rf"(?:%|{JAVA})([dm])(?!mm)", re.IGNORECASE)


def looks_like_date(text: str) -> bool:
    return _DATE_START.match(text) is not None or _ISO_START.match(text) is not None


def milliseconds(text: str, date_format: str) -> float | None:
    if date_format.startswith(JAVA):
        return java_milliseconds(text, date_format.removeprefix(JAVA))
    if date_format == TIME_OF_DAY:
        return _since_midnight(text)
    if date_format[:6] in ("%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-"):  # Excel redraws only those that it took for dates.
        text = _SHORT_DAY.sub(rf"\1{date_format[2]}\2{date_format[2]}", text)
    if "UTC" in text or "GMT" in text:
        zoned = date_format == ISO or "%z" in date_format
        text = _ZONE_NAME.sub(lambda zone: "+0000" if zone[1] else "", text) if zoned else text
    try:
        if date_format == ISO and not _ISO_START.match(text):
            return None
        moment = datetime.fromisoformat(text) if date_format == ISO else datetime.strptime(text, date_format)
    except ValueError, re.error:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(milliseconds=1)


def _since_midnight(text: str) -> float | None:
    if (time := _TIME.fullmatch(text)) is None:
        return None
    hours = int(time[1]) if time[4] is None else int(time[1]) % 12 + 12 * (time[4] in "pP")
    return timedelta(hours=hours, minutes=int(time[2]), seconds=float(time[3] or 0)) / timedelta(milliseconds=1)


def are_times(spellings: Sequence[str | None]) -> bool:
    """Whether all are times of one form. Beside 1:02:30, 12:30 may be minutes and seconds."""
    texts = [text for text in spellings if text]
    return all(map(_TIME.fullmatch, texts)) and len({text.count(":") for text in texts}) == 1


def read_dates(spellings: Sequence[str | None], date_format: str) -> Floats:
    """Read a column's spellings. Those that are not dates of this form give NaN."""
    return np.array([spelling and milliseconds(spelling, date_format) for spelling in spellings], dtype=np.float64)


def likely_formats(cells: list[str], known: Sequence[str | None]) -> list[str]:
    """The first known format that fits most of some cells, or else the usual formats that fit any of them."""
    for candidate in filter(None, known):
        if 2 * np.isnan(read_dates(cells, candidate)).sum() <= len(cells) and cells:
            return [candidate]
    # If day and month could change places, then batches whose days are all 12 or less would be misread.
    firsts = {_first_part(candidate) for candidate in filter(None, known)} - {None}
    usual = [candidate for cell in cells if looks_like_date(cell) for candidate in _formats_of(cell)]
    return [one for one in dict.fromkeys(usual) if not firsts or "%m" not in one or _first_part(one) in {None, *firsts}]


def _formats_of(text: str) -> list[str]:
    if milliseconds(text, ISO) is not None:
        return [ISO]
    formats = (day + time for day in _DAYS for time in _TIMES if (":" in text) == bool(time))
    return [candidate for candidate in formats if milliseconds(text, candidate) is not None]


def _first_part(date_format: str) -> str | None:
    """`d` if it starts with the day, and `m` if with the month's number."""
    return part[1].lower() if (part := _FIRST_PART.match(date_format)) else None
