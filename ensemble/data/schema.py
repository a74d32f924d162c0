"""What the columns of a table are called and what they hold."""

import datetime
import functools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from attrs import field, frozen

from ensemble.core.arrays import Floats, Ints
from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.data.limits import MAX_COLUMNS, MAX_LABELS, check_limit
from ensemble.data.matching import UNKNOWN, Matcher

TIME_OF_DAY = "hours:minutes"
"""The `date_format` of times without a date, which count from midnight."""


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
        """The position of the label that each stands for, or NaN."""
        codes = np.array([self.matcher.position(label) for label in labels], dtype=np.float64)
        return np.where(codes == UNKNOWN, np.nan, codes)

    def spell(self, cell: float) -> str:
        """A cell, or a threshold, as a person would write it."""
        if self.labels is not None:
            return self.labels[int(cell)]
        if self.date_format is not None and abs(cell) < 6e13:
            moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=float(cell))
            if self.date_format == TIME_OF_DAY and moment.date() == datetime.date(1970, 1, 1):
                return moment.time().isoformat("seconds")
            return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        return f"{cell:.{max(7, min(17, len(f'{abs(cell):.0f}') + 1))}g}"

    @functools.cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.labels or ())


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
    def numeric(width: int) -> Schema:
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

    @functools.cached_property
    def label_start(self) -> Ints:
        """With all columns' labels in one list: where each column's start, and where the last end."""
        return np.cumsum([0, *(len(column.labels or ()) for column in self.columns)])

    def positions_in(self, names: Sequence[str]) -> list[int]:
        """Where each of these columns stands among `names`."""
        exact = {name: position for position, name in enumerate(names)}
        spare = Matcher(sorted(exact.keys() - set(self.names)), are_names=True)
        loose = {name: spare.position(name) for name in self.names if name not in exact}
        claims = Counter(loose.values())
        if absent := [name for name, position in loose.items() if position == UNKNOWN or claims[position] > 1]:
            more = f" (nor are {len(absent) - 1} more)" if len(absent) > 1 else ""
            hint = suggestion(absent[0], spare.known) if spare.known else "Add it, with empty cells if it is unknown."
            raise InputError(f"The model needs the column {quoted(absent[0])}, which is not in the data{more}. {hint}")
        return [exact[spare.known[loose[name]] if name in loose else name] for name in self.names]
