"""The options that settle what a data file leaves open. They have these names in Python, YAML and the commands."""

from typing import Literal

import attrs

from ensemble.core.parameters import check_declared, parameter


@attrs.frozen
class ReadOptions:
    """How to read a data file. Whatever is left unset is worked out from the file."""

    target: str | None = parameter(None, "The class column; the last one unless given.")
    ignore: tuple[str, ...] = parameter((), "Columns to leave out, such as identifiers.")
    nominal: tuple[str, ...] = parameter((), "Columns whose cells are labels, even if they look like numbers or dates.")
    weight: str | None = parameter(None, "The column that holds each row's weight.")
    missing: tuple[str, ...] = parameter((), "More spellings of a missing value, such as -999 or unknown.")
    header: bool | None = parameter(None, "Whether the first row names the columns.")
    encoding: str | None = parameter(None, "The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.")
    separator: str | None = parameter(None, "The character between cells, or `tab`.")
    decimal: Literal[".", ","] | None = parameter(None, "The decimal mark.")
    date_format: str | None = parameter(None, "How dates are written, in strptime's codes, such as %d/%m/%Y.")
    sheet: str | None = parameter(None, "The sheet of a workbook that holds the table.")

    def __attrs_post_init__(self) -> None:
        for name in ("ignore", "nominal", "missing"):
            if isinstance(given := getattr(self, name), str | list):
                object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        check_declared(self)
