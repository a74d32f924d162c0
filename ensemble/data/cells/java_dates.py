"""Dates in the patterns of Java's `SimpleDateFormat`, which ARFF uses. They are read strictly, as in Weka."""

import functools
import re
from datetime import UTC, datetime, timedelta

from ensemble.core.errors import InputError, quoted

JAVA = "Java's "
"""Stands before such a pattern in a column's `date_format`."""

_PART = re.compile(r"'((?:[^']|'')+)'|''|([A-Za-z])\2*|.", re.DOTALL)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_HOURS = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}
_ZONES = {
    -10: "HST, Hawaii Standard Time",
    -9: "AKST, Alaska Standard Time",
    -8: "PST, AKDT, Pacific Standard Time, Alaska Daylight Time",
    -7: "MST, PDT, Mountain Standard Time, Pacific Daylight Time",
    -6: "CST, MDT, Central Standard Time, Mountain Daylight Time",
    -5: "EST, CDT, Eastern Standard Time, Central Daylight Time",
    -4: "EDT, AST, Eastern Daylight Time, Atlantic Standard Time",
    -3: "ADT, BRT, Atlantic Daylight Time",
    0: "Z, UTC, GMT, WET, Coordinated Universal Time, Greenwich Mean Time",
    1: "CET, BST, WEST, WAT, Central European Standard Time, Central European Time, British Summer Time",
    2: "CEST, EET, SAST, CAT, Central European Summer Time, Eastern European Standard Time",
    3: "EEST, MSK, EAT, Eastern European Summer Time, Moscow Standard Time",
    5.5: "India Standard Time",
    8: "HKT, SGT, AWST, China Standard Time",
    9: "JST, KST, Japan Standard Time",
    9.5: "ACST",
    10: "AEST, Australian Eastern Standard Time",
    11: "AEDT, Australian Eastern Daylight Time",
    12: "NZST",
    13: "NZDT",
}
_HOURS_AHEAD = {name.lower(): hours for hours, names in _ZONES.items() for name in names.split(", ")}
_ZONE = rf"(?:gmt|utc)?[+-]\d\d?(?::?[0-5]\d)?|{'|'.join(_HOURS_AHEAD)}"
_OFFSET = re.compile(r"([+-])(\d\d??):?(\d\d)?$")


def _names(names: list[str]) -> str:
    return "|".join([*names, *(name[:3] for name in names)])


_WORDS = {"M": _names(_MONTHS), "E": _names(_WEEKDAYS), "a": "am|pm", "G": "ad", "z": _ZONE, "Z": _ZONE, "X": _ZONE}


def java_format(pattern: str) -> str:
    """The `date_format` for a pattern, which is checked."""
    _compiled(pattern)
    return JAVA + pattern


@functools.lru_cache(maxsize=64)
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """An expression with a group for each run of pattern letters, and those runs."""
    parts, expression, runs = list(_PART.finditer(pattern)), "", []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if part[2] is None:
            expression += re.escape((part[1] or part[0]).replace("''", "'"))
            continue
        runs.append(run := part[0].replace("L", "M"))
        if _is_number(run):  # The count of letters matters only where two numbers touch.
            touches = following is not None and following[2] is not None and _is_number(following[0])
            expression += rf"(\d{{{len(run)}}})" if touches else r" *(\d{1,9}+)"
        elif run[0] in _WORDS:
            expression += f" *({_WORDS[run[0]]})"
        else:
            raise InputError(f"The letter {run[0]} in the date format {quoted(pattern)} is not supported.")
    return re.compile(expression, re.IGNORECASE), runs


def _is_number(run: str) -> bool:
    return run[0] in "ydDHkKhmsS" or (run[0] in "ML" and len(run) < 3)


def java_milliseconds(text: str, pattern: str) -> float | None:
    """Parts that the pattern lacks are those of 1 January 1970. None if the text does not fit."""
    expression, runs = _compiled(pattern)
    if (match := expression.fullmatch(text)) is None:
        return None
    found = {run[0]: part.lower() for run, part in zip(runs, match.groups(), strict=True)}
    try:
        moment = _moment(found, has_century=not {"y", "yy"} & set(runs) or len(found["y"]) != 2)
    except ValueError, OverflowError:
        return None
    zone = next((found[letter] for letter in "zZX" if letter in found), "utc")
    return (moment - _offset(zone) - datetime(1970, 1, 1, tzinfo=UTC)) / timedelta(milliseconds=1)


def _moment(found: dict[str, str], has_century: bool) -> datetime:
    def number(letter: str, otherwise: int = 0) -> int:
        return int(found.get(letter, otherwise))

    name = found.get("M", "1")
    month = int(name) if name.isdecimal() else 1 + [known[:3] for known in _MONTHS].index(name[:3])
    clock = next((letter for letter in _HOURS if letter in found), "H")
    if number(clock) not in _HOURS[clock]:
        raise ValueError
    hour = number(clock) % 24 if clock in "Hk" else number(clock) % 12 + 12 * (found.get("a") == "pm")

    def in_year(year: int) -> datetime:
        moment = datetime(year, month, number("d", 1), hour, number("m"), number("s"), 1000 * number("S"), UTC)
        if "D" in found and "d" not in found and (moment := moment + timedelta(number("D") - 1)).year != year:
            raise ValueError
        return moment

    if has_century:
        return in_year(number("y", 1970))
    now = datetime.now(UTC)  # Two digits name a year from 80 years ago to 20 years ahead.
    year = now.year - 80 + (number("y") - now.year + 80) % 100
    is_too_early = in_year(year).timetuple()[:5] < (now.year - 80, *now.timetuple()[1:5])
    return in_year(year + 100 * is_too_early)


def _offset(zone: str) -> timedelta:
    if (offset := _OFFSET.search(zone)) is None:
        return timedelta(hours=_HOURS_AHEAD[zone])
    return timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * (-1 if offset[1] == "-" else 1)
