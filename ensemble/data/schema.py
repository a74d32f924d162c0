"""What the columns of a table are called and what they hold."""

import datetime
import functools
from collections import Counter
from collections.abc import Iterable

import numpy as np
from attrs import field, frozen

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.data.limits import MAX_COLUMNS, MAX_LABELS, check_limit


@frozen(slots=False)
class Column:
    """A numeric column, or a nominal one whose cells are positions in `labels`."""

    name: str
    labels: tuple[str, ...] | None = None
    date_format: str | None = None
    """Set if the numbers are dates, in milliseconds since 1970 UTC: how the source spelled them."""
    weight: float = 1.0
    """ARFF's attribute weight, which naive Bayes uses."""
    decimal: str | None = field(default=None, eq=False, repr=False)
    """The decimal mark that the source showed."""
    unit: str = field(default="", eq=False, repr=False)
    """What the source wrote beside each number, such as kg or %."""

    def __attrs_post_init__(self) -> None:
        advice = "Leave the column out with `ignore`."
        check_limit(f"labels in column {quoted(self.name)}", len(self.labels or ()), MAX_LABELS, advice)

    @property
    def is_nominal(self) -> bool:
        return self.labels is not None

    @property
    def kind(self) -> str:
        return "nominal" if self.is_nominal else "numeric" if self.date_format is None else "date"

    def codes_of(self, labels: Iterable[str]) -> Floats:
        """The position of each label, or NaN for one that this column does not have."""
        return np.array([self._code_by_label.get(label, np.nan) for label in labels], dtype=np.float64)

    def spell(self, cell: float) -> str:
        """A cell, or a threshold, as a person would write it."""
        if self.labels is not None:
            return self.labels[int(cell)]
        if self.date_format is not None and abs(cell) < 6e13:
            moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=float(cell))
            return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        return f"{cell:.{max(7, min(17, len(f'{abs(cell):.0f}') + 1))}g}"

    @functools.cached_property
    def _code_by_label(self) -> dict[str, int]:
        exact = {label: code for code, label in enumerate(self.labels or ())}
        # Each program spells a boolean in its own case, or as a digit.
        booleans = [label for label in exact if label.lower() in ("true", "false")]
        cases = (str.lower, str.upper, str.title, lambda label: str(int(label.lower() == "true")))
        return {case(label): exact[label] for label in booleans for case in cases} | exact


def _as_tuple(columns: Iterable[Column]) -> tuple[Column, ...]:
    return tuple(columns)


@frozen(slots=False)
class Schema:
    """The input columns of a table, in order."""

    columns: tuple[Column, ...] = field(converter=_as_tuple)
    named: bool = True
    """False if the names are made up, as for a NumPy array. Such columns are matched by position."""

    def __attrs_post_init__(self) -> None:
        check_limit("columns", len(self.columns), MAX_COLUMNS, "Are rows and columns swapped?")
        if len(set(self.names)) < len(self.columns):
            twice = Counter(self.names).most_common(1)[0][0]
            raise InputError(f"Two columns are called {quoted(twice)}. Give each its own name.")

    @staticmethod
    @functools.lru_cache(maxsize=8)
    def numeric(width: int) -> "Schema":
        check_limit("columns", width, MAX_COLUMNS, "Are rows and columns swapped?")
        return Schema((Column(f"x{position}") for position in range(width)), named=False)

    def __len__(self) -> int:
        return len(self.columns)

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @functools.cached_property
    def nominal(self) -> list[int]:
        """The positions of the nominal columns."""
        return [position for position, column in enumerate(self.columns) if column.is_nominal]

    def positions_in(self, names: Iterable[str]) -> list[int]:
        """Where each of these columns stands among `names`. Letter case counts only where it tells two apart."""
        exact = {name: position for position, name in enumerate(names)}
        spare = exact.keys() - set(self.names)
        spellings = Counter(name.casefold() for name in spare)
        loose = {name.casefold(): exact[name] for name in spare if spellings[name.casefold()] == 1}
        found = [exact.get(name, loose.get(name.casefold(), -1)) for name in self.names]
        if absent := [name for name, position in zip(self.names, found, strict=True) if position < 0]:
            more = f" (nor are {len(absent) - 1} more)" if len(absent) > 1 else ""
            hint = suggestion(absent[0], sorted(spare)) if spare else "Add it, with empty cells if it is unknown."
            raise InputError(f"The model needs the column {quoted(absent[0])}, which is not in the data{more}. {hint}")
        return found
