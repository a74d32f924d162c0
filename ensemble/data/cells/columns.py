"""Giving a column its type, or reading it under the type that it had in training."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from ensemble.core.arrays import Flags, Floats
from ensemble.core.errors import quoted, warn
from ensemble.data.cells.block import HEAD_ROWS, Block, CellError, Field, Texts
from ensemble.data.cells.dates import are_times, likely_formats, read_dates
from ensemble.data.cells.numbers import (
    GIVE_DECIMAL,
    ambiguous_mark,
    is_gap,
    is_padded_code,
    plain_number,
    read_numbers,
    unit_of,
)
from ensemble.data.cells.request import Request
from ensemble.data.matching import ALWAYS_MISSING, respellings
from ensemble.data.notes import examples_of_respelling, note_look_alikes
from ensemble.data.schema import TIME_OF_DAY, Column

_FEW_LABELS = 10
_DATES_TRIED = 5
_YEAR_2040 = 2_208_988_800_000
_ADVICE = "Correct it, list it under `missing`, or name the column under `nominal`."
_DIGITS = {"false": "0", "true": "1"}
_PYTHONS_GAPS = ("nan", "None", "<NA>")


@frozen
class ColumnReader:
    field: Field
    block: Block
    request: Request

    def infer(self) -> tuple[Column, Floats]:
        """A column with no value at all is nominal with no labels, so that later it may hold anything."""
        column, cells = self._typed()
        is_open = not column.is_nominal and not self.field.has_deliberate_type
        if is_open and len(cells) and np.isnan(cells[0]) and np.isnan(cells).all():
            return evolve(column, labels=(), date_format=None), cells
        return column, cells

    def _typed(self) -> tuple[Column, Floats]:
        if (declared := self.field.declared) is not None:
            return self.nominal(verbatim=True) if declared.is_nominal else (declared, self.under(declared))
        if not isinstance(self.field.cells, Texts):
            return Column(self.field.name, decimal=self.block.decimal), self.numbers()
        if self.field.typed_as is None:
            return self._typed_by_its_text()
        if self.field.typed_as == "labels" or _are_codes(self.field.cells):
            return self.nominal()
        try:
            return self._typed_by_its_text()
        except CellError as error:
            warn(f"{error.problem} So the column counts as labels. If it is not, convert it first.")
            return self.nominal()

    def _typed_by_its_text(self) -> tuple[Column, Floats]:
        values = _without_gaps(self.texts())
        if not values.present.any():
            return self.nominal()
        if (dates := self._dates(values, TIME_OF_DAY if are_times(values.spellings) else None)) is not None:
            return Column(self.field.name, date_format=dates[0]), dates[1]
        numbers = self._read_numbers(values)
        if _are_labels(values, numbers):
            return self.nominal()
        column = Column(self.field.name, decimal=self.block.decimal, unit=unit_of(values.spellings))
        return column, self._checked(values, numbers, "a number, unlike most of the column", _ADVICE)

    def nominal(self, verbatim: bool = False) -> tuple[Column, Floats]:
        """Unless `verbatim`, each label gets its commonest spelling."""
        texts, declared = self.texts(), self.field.declared or Column(self.field.name)
        texts = texts if verbatim else self._respelled(texts)
        found = declared.labels or _in_order([spelling for spelling in texts.spellings if spelling is not None])
        labels = tuple(label for label in found if label not in self.request.options.missing)
        if not verbatim:
            note_look_alikes(declared.name, labels)
        column = evolve(declared, labels=labels, date_format=None)
        return column, _codes(texts, column)[texts.positions]

    def _respelled(self, texts: Texts) -> Texts:
        if not (respelled := respellings(texts.tally(texts.present))):
            return texts
        self.request.remark(f"In {quoted(self.field.name)}, read {examples_of_respelling(respelled)}")
        return Texts([text and respelled.get(text, text) for text in texts.spellings], texts.positions)

    def under(self, column: Column) -> Floats:
        """The cells as that column holds them. Labels that it lacks are missing, and go in the request's findings."""
        if column.is_nominal:
            codes = _codes(texts := self.texts(), column)
            if column.labels and (is_unseen := np.isnan(codes) & texts.present).any():
                self.request.findings.unseen[column].update(texts.tally(is_unseen))
            return codes[texts.positions]
        if column.date_format is None or self._holds_milliseconds(column.date_format):
            return self._in_unit(column.unit, self.numbers())
        values = _without_gaps(self.texts())
        if (dates := self._dates(values, column.date_format)) is not None:
            return dates[1]
        moments = read_dates(values.spellings, column.date_format)
        return self._checked(values, moments, f"a date of the form {column.date_format}", "Give `date_format`.")

    def _holds_milliseconds(self, date_format: str) -> bool:
        """Numbers do if their source has types, unless they spell dates, as 20240131 may."""
        declared = self.field.declared
        if declared is None or isinstance(self.field.cells, Texts):
            return False
        if declared.date_format is not None:
            return True
        return bool(np.isnan(read_dates(self.field.head(HEAD_ROWS).texts.spellings, date_format)).all())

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
        values = Texts([text and _DIGITS.get(text.lower(), text) for text in values.spellings], values.positions)
        return self._checked(values, self._read_numbers(values), "a number", "Correct it, or list it under `missing`.")

    def _in_unit(self, trained: str, numbers: Floats) -> Floats:
        """Bare numbers are taken to be in the training unit, unless they look like percentages without their sign."""
        found = unit_of(self.field.cells.spellings) if trained and isinstance(self.field.cells, Texts) else ""
        odd = np.flatnonzero(np.abs(numbers) > 1 if trained == "%" and not found else ~np.isnan(numbers))
        if len(odd) and found != trained and (found or trained == "%"):
            problem = f"It was in {quoted(trained)} in training, but here has {quoted(found) if found else 'no unit'}."
            raise self.block.error(int(odd[0]), self.field.name, problem, "Write it as in training.")
        return numbers

    def _without_markers(self, numbers: Floats) -> Floats:
        if not (missing := self.request.options.missing):
            return numbers
        markers = [read_numbers([marker], self.block.decimal or ".")[0] for marker in missing]
        return np.where(np.isin(numbers, markers), np.nan, numbers)

    def _checked(self, values: Texts, meanings: Floats, noun: str, advice: str) -> Floats:
        if (odd := np.isnan(meanings) & values.present).any():
            row, text = values.first(odd)
            raise self.block.error(row, self.field.name, f"{quoted(text)} is not {noun}.", advice)
        return self._without_markers(meanings)[values.positions]

    def _read_numbers(self, values: Texts) -> Floats:
        """Each spelling's number, under the decimal mark that suits the column."""
        mark = self.block.decimal or "."
        numbers = read_numbers(values.spellings, mark)
        is_settled = self.block.decimal and not (np.isnan(numbers) & values.present).any()
        if is_settled or self.request.given.decimal == mark:
            return numbers
        if mark == "." and not any("," in spelling for spelling in values.spellings if spelling):
            return numbers
        others = read_numbers(values.spellings, "," if mark == "." else ".")
        lead = np.isnan(others).sum() - np.isnan(numbers).sum()
        # One batch must not change a mark that the file's other batches go by.
        is_open = (lead == 0 and self.block.decimal is None) or (lead < 0 and self.request.streaming)
        if is_open and (differ := np.abs(numbers - others) > 0).any():
            row, text = values.first(differ)
            raise self.block.error(row, self.field.name, ambiguous_mark(text), GIVE_DECIMAL)
        return numbers if lead >= 0 else others

    def _dates(self, values: Texts, trained: str | None) -> tuple[str, Floats] | None:
        """The column's date format and its cells; None if they are not mostly dates."""
        first = [spelling for spelling in values.spellings if spelling][:_DATES_TRIED]
        stated = self.field.declared.date_format if self.field.declared else None
        known = [stated, self.request.options.date_format, trained]
        candidates = [TIME_OF_DAY] if trained == TIME_OF_DAY else likely_formats(first, known)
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
                given = self.request.options.date_format
                unfit = f" The given {quoted(given)} does not fit." if given else ""
                problem, advice = f"{quoted(text)} could be {best} or {rival}.", "Give one of them as `date_format`."
                raise self.block.error(row, self.field.name, problem, advice + unfit)
        if "%y" in best and best not in known and (late := readings[best] >= _YEAR_2040).any():
            row, text = values.first(late)
            advice = f"Write four digits, or give `date_format` {best} to read 00 to 68 as 2000 to 2068."
            raise self.block.error(row, self.field.name, f"The century of {quoted(text)} is unclear.", advice)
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
        return evolve(self, field=evolve(self.field, cells=texts)).nominal(verbatim=self._is_declared_nominal)

    def class_texts(self) -> Texts:
        """The cells as classes. Among numbers, NA is missing."""
        values = _without_gaps(texts := self.texts())
        return texts if self._class_numbers(values) is None else values

    @property
    def _is_declared_nominal(self) -> bool:
        return self.field.declared is not None and self.field.declared.is_nominal

    def _class_numbers(self, values: Texts) -> Floats | None:
        if self._is_declared_nominal or self.field.typed_as in ("text", "labels") or not values.present.any():
            return None
        readings = (read_numbers(values.spellings, mark) for mark in self.block.decimal or ".,")
        return next((numbers for numbers in readings if not np.isnan(numbers[values.present]).any()), None)


def _in_order(labels: Sequence[str]) -> tuple[str, ...]:
    """Sort distinct labels: by value if all are numbers."""
    ordered = sorted(set(labels))
    are_numbers = all((number := plain_number(label)) == number for label in ordered)
    return tuple(sorted(ordered, key=plain_number) if are_numbers else ordered)


def _codes(texts: Texts, column: Column) -> Floats:
    """Each spelling's position among a column's labels, or NaN."""
    codes = np.full(len(texts.spellings), np.nan)
    codes[texts.present] = column.codes_of(spelling for spelling in texts.spellings if spelling is not None)
    return codes


def _are_codes(texts: Texts) -> bool:
    """Whether typed text is all whole numbers. Nothing kept them from being numbers, so someone chose text."""
    return all(text is None or text.removeprefix("-").isdecimal() or text in _PYTHONS_GAPS for text in texts.spellings)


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
