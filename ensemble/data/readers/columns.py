"""Giving a file's column its type, or reading it under the type that it had in training."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve, frozen

from ensemble.core.arrays import Flags, Floats
from ensemble.core.errors import quoted
from ensemble.data.readers.block import Block, Field, Texts
from ensemble.data.readers.dates import likely_formats, read_dates
from ensemble.data.readers.layout import HEAD_ROWS
from ensemble.data.readers.numbers import (
    ALWAYS_MISSING,
    ambiguous_mark,
    is_gap,
    is_padded_code,
    plain_number,
    read_numbers,
    unit_of,
)
from ensemble.data.readers.request import Request
from ensemble.data.schema import Column

_FEW_LABELS = 10
_DATES_TRIED = 5
_YEAR_2040 = 2_208_988_800_000
_ZERO_FRACTION = re.compile(r"(?<=\d)[.,]0+$")
_ADVICE = "Correct it, list it under `missing`, or name the column under `nominal`."


@frozen
class ColumnReader:
    field: Field
    block: Block
    request: Request

    def infer(self) -> tuple[Column, Floats]:
        name, declared = self.field.name, self.field.declared
        if declared is not None:
            return self.nominal() if declared.is_nominal else (declared, self.under(declared)[0])
        if not isinstance(self.field.cells, Texts):
            return Column(name, decimal=self.block.decimal), self.numbers()
        values = _without_gaps(texts := self.texts())
        if not values.present.any():
            return self.nominal() if texts.present.any() else (Column(name), np.full(len(texts), np.nan))
        if (dates := self._dates(values, None)) is not None:
            return Column(name, date_format=dates[0]), dates[1]
        numbers = self._read_numbers(values)
        if _are_labels(values, numbers):
            return self.nominal()
        column = Column(name, decimal=self.block.decimal, unit=unit_of(values.spellings))
        return column, self._checked(values, numbers, "a number, unlike most of the column", _ADVICE)

    def nominal(self) -> tuple[Column, Floats]:
        texts, declared = self.texts(), self.field.declared or Column(self.field.name)
        if self.field.declared is None:
            texts = _one_spelling_each(texts, _composed)
        found = declared.labels or in_order([spelling for spelling in texts.spellings if spelling is not None])
        labels = tuple(label for label in found if label not in self.request.options.missing)
        column = evolve(declared, labels=labels, date_format=None)
        return column, label_codes(texts, column)[texts.positions]

    def under(self, column: Column) -> tuple[Floats, int]:
        """Return the cells as that column holds them, and how many have a label that it lacks."""
        if column.is_nominal:
            texts = self.texts()
            codes = label_codes(texts, column)
            return codes[texts.positions], int(texts.counts[np.isnan(codes) & texts.present].sum())
        if column.date_format is None or not isinstance(self.field.cells, Texts):
            if column.date_format is not None and self.field.declared is None:
                self._checked(texts := self.texts(), np.full(len(texts.spellings), np.nan), "a date", "")
            return self._in_unit(column.unit, self.numbers()), 0
        values = _without_gaps(self.texts())
        if (dates := self._dates(values, column.date_format)) is not None:
            return dates[1], 0
        moments = read_dates(values.spellings, column.date_format)
        return self._checked(values, moments, f"a date of the form {column.date_format}", "Give `date_format`."), 0

    def texts(self) -> Texts:
        """The cells as labels, with None for a missing one."""
        texts, missing = self.field.texts, set(self.request.options.missing)
        spellings = texts.spellings
        if self.field.declared is None:
            spellings, missing = [spelling and spelling.strip() for spelling in spellings], missing | ALWAYS_MISSING
        return Texts([None if spelling in missing else spelling for spelling in spellings], texts.positions)

    def numbers(self) -> Floats:
        if not isinstance(cells := self.field.cells, Texts):
            return self._without_markers(cells)
        values = _without_gaps(self.texts())
        return self._checked(values, self._read_numbers(values), "a number", "Correct it, or list it under `missing`.")

    def _in_unit(self, trained: str, numbers: Floats) -> Floats:
        """Bare numbers are taken to be in the training unit, unless they look like percentages without their sign."""
        found = unit_of(self.field.cells.spellings) if trained and isinstance(self.field.cells, Texts) else ""
        odd = np.flatnonzero(np.abs(numbers) > 1 if trained == "%" and not found else ~np.isnan(numbers))
        if len(odd) and found != trained and (found or trained == "%"):
            problem = f"It was in {quoted(trained)} in training, but here has {quoted(found) if found else 'no unit'}."
            raise self.block.error(int(odd[0]), self.field.name, f"{problem} Write it as in training.")
        return numbers

    def _without_markers(self, numbers: Floats) -> Floats:
        if not (missing := self.request.options.missing):
            return numbers
        markers = [read_numbers([marker], self.block.decimal or ".")[0] for marker in missing]
        return np.where(np.isin(numbers, markers), np.nan, numbers)

    def _checked(self, values: Texts, meanings: Floats, noun: str, advice: str) -> Floats:
        if (odd := np.isnan(meanings) & values.present).any():
            row, text = values.first(odd)
            raise self.block.error(row, self.field.name, f"{quoted(text)} is not {noun}. {advice}".strip())
        return self._without_markers(meanings)[values.positions]

    def _read_numbers(self, values: Texts) -> Floats:
        """Each spelling's number, under the decimal mark that suits the column."""
        mark = self.block.decimal or "."
        numbers = read_numbers(values.spellings, mark)
        is_settled = self.block.decimal and not (np.isnan(numbers) & values.present).any()
        if is_settled or (self.request.is_training and self.request.options.decimal == mark):
            return numbers
        if mark == "." and not any("," in spelling for spelling in values.spellings if spelling):
            return numbers
        others = read_numbers(values.spellings, "," if mark == "." else ".")
        lead = np.isnan(others).sum() - np.isnan(numbers).sum()
        # One batch must not change a mark that the file's other batches go by.
        is_open = (lead == 0 and self.block.decimal is None) or (lead < 0 and self.request.streaming)
        if is_open and (differ := np.abs(numbers - others) > 0).any():
            row, text = values.first(differ)
            raise self.block.error(row, self.field.name, ambiguous_mark(text))
        return numbers if lead >= 0 else others

    def _dates(self, values: Texts, trained: str | None) -> tuple[str, Floats] | None:
        """The column's date format and its cells; None if they are not mostly dates."""
        first = [spelling for spelling in values.spellings if spelling][:_DATES_TRIED]
        stated = self.field.declared.date_format if self.field.declared else None
        candidates = likely_formats(first, known := [stated, self.request.options.date_format, trained])
        if not candidates:
            return None
        readings = {candidate: read_dates(values.spellings, candidate) for candidate in candidates}
        misses = {candidate: _rows(values, np.isnan(moments)) for candidate, moments in readings.items()}
        best, *rivals = [candidate for candidate in misses if misses[candidate] == min(misses.values())]
        if 2 * misses[best] > _rows(values, values.present):
            return None
        cells = self._checked(values, readings[best], f"a date of the form {best}", _ADVICE)
        for rival in rivals:
            if (differ := np.abs(readings[best] - readings[rival]) > 0).any():
                row, text = values.first(differ)
                problem = f"{quoted(text)} could be {best} or {rival}. Give one of them as `date_format`."
                unfit = (
                    f" The given {quoted(given)} does not fit." if (given := self.request.options.date_format) else ""
                )
                raise self.block.error(row, self.field.name, problem + unfit)
        if "%y" in best and best not in known and (late := readings[best] >= _YEAR_2040).any():
            row, text = values.first(late)
            problem = f"The century of {quoted(text)} is unclear. Write four digits, or give `date_format` {best}"
            raise self.block.error(row, self.field.name, f"{problem} to read 00 to 68 as 2000 to 2068.")
        return best, cells

    def weights(self) -> Floats:
        weights = self.numbers()
        if len(bad := np.flatnonzero(~((weights >= 0) & (weights < np.inf)))):
            raise self.block.error(int(bad[0]), self.field.name, "A weight must be a finite number, 0 or more.")
        return weights

    def classes(self) -> tuple[Column, Floats]:
        """Read the class column, whose numbers are labels too, unless they look like measurements."""
        texts = self.class_texts()
        numbers = self._class_numbers(texts)
        if numbers is not None and (fractional := numbers > np.floor(numbers)).any():
            row, text = texts.first(fractional)
            problem = (
                f"The target looks continuous (it holds {quoted(text)}), but a classifier needs classes. "
                "Choose another `target`, or name this one under `nominal` if each value is a class."
            )
            raise self.block.error(row, self.field.name, problem)
        return evolve(self, field=evolve(self.field, cells=texts)).nominal()

    def class_texts(self) -> Texts:
        """The cells as classes. Among numbers, NA is missing and `1.0` is `1`."""
        values = _without_gaps(texts := self.texts())
        return texts if self._class_numbers(values) is None else _one_spelling_each(values, _simplest)

    def _class_numbers(self, values: Texts) -> Floats | None:
        if (self.field.declared is not None and self.field.declared.is_nominal) or not values.present.any():
            return None
        readings = (read_numbers(values.spellings, mark) for mark in self.block.decimal or ".,")
        return next((numbers for numbers in readings if not np.isnan(numbers[values.present]).any()), None)


def in_order(labels: Sequence[str]) -> tuple[str, ...]:
    """Sort distinct labels: by value if all are numbers."""
    ordered = sorted(set(labels))
    are_numbers = all((number := plain_number(label)) == number for label in ordered)
    return tuple(sorted(ordered, key=plain_number) if are_numbers else ordered)


def label_codes(texts: Texts, column: Column) -> Floats:
    """Each spelling's position among a column's labels, or NaN. An exact match wins over a label that reads alike."""
    codes = np.full(len(texts.spellings), np.nan)
    codes[texts.present] = column.codes_of(spelling for spelling in texts.spellings if spelling is not None)
    if len(unseen := np.flatnonzero(np.isnan(codes) & texts.present)):
        code_of = {_simplest(label): code for code, label in enumerate(column.labels or ())}
        codes[unseen] = [code_of.get(_simplest(texts.spellings[at] or ""), np.nan) for at in unseen.tolist()]
    return codes


def _composed(text: str) -> str:
    """Unicode has two ways to write an accent."""
    return unicodedata.normalize("NFC", text)


def _simplest(text: str) -> str:
    """Programs write a whole number as `1` or as `1.0`."""
    return _ZERO_FRACTION.sub("", _composed(text))


def _one_spelling_each(values: Texts, key: Callable[[str], str]) -> Texts:
    """Among spellings with the same key, keep the one that comes first."""
    first: dict[str, str] = {}
    spellings = [text and first.setdefault(key(text), text) for text in values.spellings]
    return Texts(spellings, values.positions)


def _without_gaps(texts: Texts) -> Texts:
    return Texts([None if text is None or is_gap(text) else text for text in texts.spellings], texts.positions)


def _rows(values: Texts, marked: Flags) -> int:
    return int(values.counts[marked & values.present].sum())


def _are_labels(values: Texts, numbers: Floats) -> bool:
    """Whether a column is labels, of which some may look like numbers, and not numbers with a few faulty cells."""
    words = np.isnan(numbers) & values.present
    n_rows, n_words = _rows(values, values.present), _rows(values, words)
    are_whole = not (numbers > np.floor(numbers)).any()
    if n_words == n_rows:
        return True
    if are_whole and any(is_padded_code(values.spellings[at] or "") for at in values.positions[:HEAD_ROWS]):
        return True
    if not n_words or (words.sum() == 1 and np.count_nonzero(~np.isnan(numbers)) > _FEW_LABELS):
        return False
    are_grades = are_whole and values.present.sum() <= _FEW_LABELS and values.counts[words].min() > 2
    are_codes = are_whole and words.sum() > _FEW_LABELS and n_words > n_rows / 10
    return bool(2 * n_words > n_rows or (2 * n_words == n_rows and are_whole) or are_grades or are_codes)
