"""The options that settle what a data file leaves open. They have these names in Python, YAML and the commands."""

from typing import Any, Literal

import attrs

from ensemble.core.parameters import check_declared, parameter


@attrs.frozen
class ReadOptions:
    """How to read a data file. Whatever is left unset is worked out from the file."""

    target: str | None = parameter(None, "The class column; the last one unless given.")
    ignore: tuple[str, ...] = parameter((), "Columns to leave out, such as identifiers.")
    use: tuple[str, ...] = parameter((), "Columns to keep although they look like identifiers.")
    nominal: tuple[str, ...] = parameter((), "Columns whose cells are labels, even if they look like numbers or dates.")
    weight: str | None = parameter(None, "The column that holds each row's weight.")
    missing: tuple[str, ...] = parameter((), "More spellings of a missing value, such as -999 or unknown.")
    skip: int | None = parameter(None, "Lines to pass over before the header.", least=0, most=10_000)
    header: bool | None = parameter(None, "Whether the first row names the columns.")
    encoding: str | None = parameter(None, "The text encoding, such as utf-8, cp1250 or gbk.")
    separator: str | None = parameter(None, "The character between cells, or `tab`.")
    decimal: Literal[".", ","] | None = parameter(None, "The decimal mark.")
    date_format: str | None = parameter(None, "How dates are written, in strptime's codes, such as %d/%m/%Y.")
    sheet: str | None = parameter(None, "The sheet of a workbook that holds the table.")

    def __attrs_post_init__(self) -> None:
        for name in ("ignore", "use", "nominal", "missing"):
            if isinstance(given := getattr(self, name), str | list):
                object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        check_declared(self)

    @property
    def given(self) -> dict[str, Any]:
        """Those that are set, by name."""
        return {name: one for name, one in attrs.asdict(self, recurse=False).items() if one not in (None, ())}
