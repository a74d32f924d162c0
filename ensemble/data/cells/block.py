"""Rows as their source holds them, before the columns have their types and roles."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from attrs import evolve, frozen

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.core.errors import InputError, located, quoted
from ensemble.data.matching import spelling
from ensemble.data.schema import Column

HEAD_ROWS = 100
"""From how many rows a layout or a type is judged."""
BLOCK_CELLS = 4_000_000
"""How many cells to read at a time, where the size in the file says little about the size in memory."""


@frozen(eq=False)
class Texts:
    """A column of text: its distinct spellings, and each row's position among them. None is a missing cell."""

    spellings: Sequence[str | None]
    positions: Ints

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> Texts:
        position = {spelling: at for at, spelling in enumerate(dict.fromkeys(cells))}
        return cls(list(position), np.fromiter(map(position.__getitem__, cells), np.intp, len(cells)))

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Texts:
        distinct, positions = np.unique(numbers, return_inverse=True)
        return cls([None if x != x else spelling(x) for x in distinct.tolist()], positions)

    @classmethod
    def among(cls, spellings: Sequence[str | None], positions: Ints) -> Texts:
        """Keep only the spellings that some row has."""
        used, positions = np.unique(positions, return_inverse=True)
        return cls([spellings[at] for at in used.tolist()], positions)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.positions, minlength=len(self.spellings))

    def tally(self, marked: Flags) -> Counter[str]:
        """The rows of each marked spelling."""
        rows: Counter[str] = Counter()
        for text, count, is_marked in zip(self.spellings, self.counts.tolist(), marked.tolist(), strict=True):
            if is_marked and count and text is not None:
                rows[text] += count
        return rows

    @property
    def present(self) -> Flags:
        return np.array([spelling is not None for spelling in self.spellings], dtype=bool)

    def first(self, marked: Flags) -> tuple[int, str]:
        """The first row whose spelling is marked, and that spelling."""
        row = int(marked[self.positions].argmax())
        return row, self.spellings[self.positions[row]] or ""

    def tolist(self) -> list[str]:
        return [self.spellings[at] or "" for at in self.positions.tolist()]

    def __len__(self) -> int:
        return len(self.positions)


Cells = Floats | Texts


@frozen(eq=False)
class Field:
    """One column of a file."""

    name: str
    cells: Cells
    declared: Column | None = None
    """Its type, where the format has types. A nominal column with no labels is free text."""
    nameless: bool = False
    """True if the file gives it no name, so that `name` is made up."""
    typed_as: Literal["numbers", "text", "labels"] | None = None
    """What a data frame or a Parquet file holds it as. Unlike a declared type, that may be an accident."""
    is_input: bool = True
    """False if the file itself says that it is none: pandas' index, or an attribute that KEEL's @inputs lacks."""

    @property
    def has_deliberate_type(self) -> bool:
        """As an ARFF header gives, and a data frame does not."""
        return self.declared is not None and self.typed_as is None

    @property
    def texts(self) -> Texts:
        return self.cells if isinstance(self.cells, Texts) else Texts.of_numbers(self.cells)

    def head(self, n_rows: int) -> Field:
        if isinstance(self.cells, Texts):
            return evolve(self, cells=Texts.among(self.cells.spellings, self.cells.positions[:n_rows]))
        return evolve(self, cells=self.cells[:n_rows])


@frozen(eq=False)
class Block:
    source: str
    fields: list[Field]
    line_of: Callable[[int], int | None] = lambda row: None
    weights: Floats | None = None
    decimal: str | None = None
    """The decimal mark, if it was given or the file shows it."""
    first_row: int = 0
    """How many rows came in earlier blocks, for a format that has no lines."""
    target: str | None = None
    """The class column, if the file shows that it is not the last."""

    def __len__(self) -> int:
        return len(self.fields[0].cells) if self.fields else 0

    def error(self, row: int, name: str, problem: str, advice: str = "") -> CellError:
        line = self.line_of(row)
        place = f"Row {self.first_row + row + 1:,}, column" if line is None else "Column"
        error = CellError(*located(self.source, line, f"{place} {quoted(name)}: {problem} {advice}".strip()).args)
        error.problem = f"Column {quoted(name)}, row {row}: {problem}"
        return error


class CellError(InputError):
    problem: str
    """As it is put for a frame or an array, which has no lines and no reading options."""


def made_up_name(position: int) -> str:
    return f"column{position + 1}"
