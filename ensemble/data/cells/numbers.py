"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.errors import quoted
from ensemble.data.matching import ALWAYS_MISSING

_GAPS = ALWAYS_MISSING | {"na", "n/a", "n.a.", "nan", "null", "none", "<na>", "nat", "\\n", "-", "--", "–", "—", "."}
_FORMULA_ERROR = re.compile(r"#(n/a|div/0!|value!|ref!|num!|name\?|null!)")
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[+-]?)(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[\d.,](?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?)(?P<trailing_sign>-?)"
    r"(?P<unit> ?[%$€£¥₹]| ?°[CF]?| [^\W\d_]{1,8}(?:/[^\W\d_]{1,3})?|[kcm]?m|[km]g|ml)?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?P<group>[{group}' ])(?:\d{{2,3}}(?P=group))*\d{{3}})(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PADDED_CODE = re.compile(r"0\d+")
GIVE_DECIMAL = "Give `decimal` (. or ,)."


def is_gap(text: str) -> bool:
    """Whether a cell is missing, given that the others in its column are numbers or dates."""
    return (lowered := text.strip().lower()) in _GAPS or _FORMULA_ERROR.fullmatch(lowered) is not None


def is_padded_code(text: str) -> bool:
    return _PADDED_CODE.fullmatch(text) is not None


def is_number(text: str) -> bool:
    return any(not math.isnan(_quantity(text, mark)[0]) for mark in ".,")


def plain_number(text: str) -> float:
    """Read a number as a program writes it; NaN if it is not one."""
    try:
        return np.nan if "_" in text else float(text)
    except ValueError:
        return np.nan


def read_numbers(spellings: Sequence[str | None], decimal: str) -> Floats:
    """Read a column's spellings. Those that are not numbers, or are in another unit than most, give NaN."""
    quantities = [(np.nan, "") if spelling is None else _quantity(spelling, decimal) for spelling in spellings]
    usual = _usual_unit(quantities)
    return np.array([number if unit == usual else np.nan for number, unit in quantities], dtype=np.float64)


def unit_of(spellings: Sequence[str | None]) -> str:
    return _usual_unit([_quantity(text, mark) for text in spellings[:100] if text for mark in ".,"])


def _usual_unit(quantities: list[tuple[float, str]]) -> str:
    units = Counter(unit for number, unit in quantities if number == number)
    return max(units, key=units.__getitem__, default="")


def could_be_either(text: str) -> bool:
    """Whether a cell is one number with a decimal point and another with a decimal comma, as 1.234 is."""
    return abs(_quantity(text, ".")[0] - _quantity(text, ",")[0]) > 0


def ambiguous_mark(text: str) -> str:
    return f"The mark in {quoted(text)} could be a decimal one or group thousands."


def shown_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells are numbers only with it and none are only with the other."""
    marked = {cell.strip() for cell in cells if "," in cell or "." in cell}
    readings = ([mark for mark in ".," if not math.isnan(_quantity(cell, mark)[0])] for cell in marked)
    shown = {marks[0] for marks in readings if len(marks) == 1}
    return shown.pop() if len(shown) == 1 else None


def _quantity(text: str, decimal: str) -> tuple[float, str]:
    """A cell's number, or NaN, and its unit."""
    if text[:1].isalpha() and text[:3].lower() != "inf":
        return np.nan, ""
    if (decimal == "." or "." not in text) and (number := plain_number(text)) == number:
        return number, ""
    match = _DRESSED.fullmatch(unicodedata.normalize("NFKC", text[:100]).replace("−", "-").replace("’", "'"))
    if match is not None and (digits := _DIGITS[decimal].fullmatch(match["digits"])):
        signs = "".join(match.group("sign", "late_sign", "trailing_sign")) + ("-" if match["open"] else "")
        unit = match["currency"] + (match["unit"] or "").strip()
        with suppress(ValueError):
            number = float(signs + digits[0].replace(digits["group"] or " ", "").replace(decimal, "."))
            return number / 100 if unit == "%" else number, unit
    return np.nan, ""
