"""How delimited text is split into cells: its separator, and its quotes."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from attrs import frozen

from ensemble.core.errors import InputError, located, quoted
from ensemble.data.cells.block import HEAD_ROWS
from ensemble.data.cells.request import Request
from ensemble.readers.layout import Record

SEPARATORS = "\t;,|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
QUOTED_CELL, ESCAPED_CELL = "\x1f", "\x1e"
"""These stand for a cell that is in quotes by choice, and for one that has to be."""


class UnclosedQuoteError(InputError):
    """The text ends inside quotes. The next chunk may close them."""


@frozen
class Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    quote: str = '"'

    def records(self, text: str, first_line: int, source: str) -> Iterator[Record]:
        if self.separator == " ":
            text = re.sub(r"(?m)(?<! ) ++$", "", text.replace("\t", " "))
        elif '" ' in text:  # The csv module refuses padding after a closing quote.
            edge = f"[{re.escape(self.separator)}\n]"
            text = re.sub(rf'((?:^|(?<={edge})) *+"(?:[^"]++|"")*+") *+(?={edge}|$)', r"\1", text)
        if self.quote == "'":
            text = text.replace("\\'", "''")
        stream, line = io.StringIO(text, newline="\n"), first_line
        reader = csv.reader(stream, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                yield line, row
                line = first_line + reader.line_num
        except csv.Error as error:
            if "end of data" in str(error):
                raise UnclosedQuoteError(*located(source, line, "A quote is never closed.").args) from None
            if "field limit" in str(error):
                limit = csv.field_size_limit()
                problem = f"A cell is longer than the limit of {limit:,} characters. Is a quote left open?"
            else:
                twice = self.quote * 2
                problem = (
                    f"A quote is left open, or text follows a closing one. Inside quotes, write a quote as {twice}."
                )
            raise located(source, line, problem) from None

    def head(self, text: str, first_line: int = 1) -> list[Record]:
        """The first records, as far as they can be read."""
        head: list[Record] = []
        with suppress(InputError):
            for record in itertools.islice(self.records(text, first_line, ""), HEAD_ROWS):
                head.append(record)
        return head

    def masked(self, text: str) -> str:
        """The text with `QUOTED_CELL` or `ESCAPED_CELL` for each cell that is in quotes."""
        edge, mark = f"[{re.escape(self.separator)}\n]", self.quote
        inside = r'(?:[^"]++|"")*+' if mark == '"' else r"(?:[^'\\]++|''|\\'?)*+"
        needs_quotes = re.compile(f"{edge}|{mark}").search
        cells = re.compile(rf"(?:^|(?<={edge})) *+{mark}({inside}){mark}(?= *(?:{edge}|$))")
        return cells.sub(lambda cell: ESCAPED_CELL if needs_quotes(cell[1]) else QUOTED_CELL, text)


def dialect_of(text: str, stated: str | None, request: Request) -> Dialect:
    """Choose the separator that splits the most rows alike."""
    given, trained = (
        _SEPARATOR_NAMES.get(one or "", one) for one in (request.given.separator, request.trained.separator)
    )
    for separator in (given, stated):
        if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
            raise InputError(f"The `separator` must be one character, or `tab`, not {quoted(separator)}.")
    if fixed := given or stated:
        return _with_quotes(fixed, text)

    def agreement(separator: str) -> float:
        is_there = separator in text or separator == " "
        widths = [len(row) for _, row in _with_quotes(separator, text).head(text) if any(row)] if is_there else []
        alike = max(Counter(width for width in widths if width > 1).values(), default=0)
        return alike + (0.5 if alike and widths[0] > 1 else 0)

    scores = {separator: agreement(separator) for separator in (trained or "") + SEPARATORS}
    best = max(scores, key=scores.__getitem__) if any(scores.values()) else ","
    n_rows = sum(any(row) for _, row in Dialect(best).head(text)) or len(text.strip().split("\n")[:HEAD_ROWS])
    if scores[best] < n_rows and (best == "\t" or not scores[best]):
        # Under a title or a short header, spaces split all the other rows alike. So may they a lone column of names.
        is_lone = bool(scores[best]) or (request.schema is not None and len(request.schema) < 2)
        best = " " if agreement(" ") > (n_rows if is_lone else max(1.5, n_rows - 2, n_rows / 2)) else best
    return _with_quotes(best, text)


def _with_quotes(separator: str, text: str) -> Dialect:
    """Apostrophes are quotes where they hold a separator or most rows use them, and no stray quote starts a cell."""
    if "'" in text and separator != "'":
        rest = (single := Dialect(separator, "'")).masked(text)
        are_used = ESCAPED_CELL in rest or 2 * rest.count(QUOTED_CELL) >= max(1, rest.count("\n"))
        if are_used and not re.search(rf"""(?:^|[{re.escape(separator)}\n]) *+['"]""", rest):
            return single
    return Dialect(separator)
