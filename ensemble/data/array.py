"""A table's own rows as a real array, for learners that know nothing of tables."""

from typing import Any

import numpy as np

from ensemble.data.table import Table, row_key

_FROM_THE_TABLE = ("schema", "values", "column", "rows", "whole", "is_whole", "cached", "shared")


class TableArray(np.ndarray):
    """A read-only array that still has its table's schema and helpers. So has a selection of its rows."""

    _table: Table | None = None
    """None in a copy, a transpose and the like."""

    @classmethod
    def of(cls, table: Table) -> TableArray:
        array = np.asarray(table).view(cls)
        array._table = table
        return array

    def take(self, indices: Any, *arguments: Any, **options: Any) -> Any:
        """Without an axis it takes rows, as a table does."""
        if self._table is None or arguments or options:
            return np.asarray(self).take(indices, *arguments, **options)
        return TableArray.of(self._table.take(indices))

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key] if self._table is None or (rows := row_key(key)) is None else self.take(rows)

    def __getattr__(self, name: str) -> Any:
        if self._table is None or name not in _FROM_THE_TABLE:
            raise AttributeError(f"'numpy.ndarray' object has no attribute {name!r}")
        return getattr(self._table, name)

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return result[()] if return_scalar else np.asarray(result)

    def __copy__(self) -> Any:
        return np.array(self) if self._table is None else TableArray.of(self._table)

    def __deepcopy__(self, memo: Any) -> Any:
        """The cells cannot change, so they need no copy."""
        return self.__copy__()

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__() if self._table is None else (TableArray.of, (self._table,))


def unwrapped(X: Any) -> Any:
    """The table behind an array, if it has one."""
    return X._table if isinstance(X, TableArray) and X._table is not None else X
