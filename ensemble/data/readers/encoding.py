"""Telling a table's encoding. Its digits and separators would drown the few letters that show it."""

import codecs
import re
from collections.abc import Iterable, Iterator

from ensemble.core.errors import InputError, quoted
from ensemble.core.text import encoding_of
from ensemble.data.cells.request import Request

_BETWEEN_CELLS = re.compile(rb'[,;\t\r\n"]')
_ENOUGH_BYTES = 20_000
_RUN = 65_536


def encoding_for(parts: Iterable[bytes], request: Request) -> str:
    if given := request.given.encoding:
        return _checked(given)
    cells = _telling_cells(parts)
    sample = b"\n".join(cells)
    encoding = request.trained.encoding if _shows_trained_text(sample, request) else encoding_of(sample)
    if encoding is None:
        raise InputError("The file is not text. If it is, give its `encoding`.")
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        _refuse_a_mixture(cells, encoding)
        request.findings.encoding = encoding
        request.remark(f"Read as {encoding} text. If its letters look wrong, give `encoding`")
    return encoding


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"{quoted(encoding)} is not an `encoding`. Examples are utf-8, cp1250 and gbk.") from None
    return encoding


def _telling_cells(parts: Iterable[bytes]) -> list[bytes]:
    """The first distinct cells that are not plain ASCII."""
    cells: dict[bytes, None] = {}
    for run in filter(_tells, _runs_of_lines(parts)):
        if not cells and run.count(0) > len(run) // 8:  # In UTF-16, a separator's byte is only half of it.
            return [run[: len(run) // 4 * 4]]
        cells |= dict.fromkeys(filter(_tells, dict.fromkeys(_BETWEEN_CELLS.split(run.replace(b"\0", b"")))))
        if sum(map(len, cells)) > _ENOUGH_BYTES:
            break
    return list(cells)


def _tells(content: bytes) -> bool:
    return not content.isascii() or b"\0" in content or b"\x1b" in content


def _runs_of_lines(parts: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for part in parts:
        for start in range(0, len(part), _RUN):
            run = rest + part[start : start + _RUN]
            end = max(map(run.rfind, (b"\n", b"\r", b",", b" "))) + 1 or len(run)
            yield run[:end]
            rest = run[end:]
    yield rest


def _shows_trained_text(sample: bytes, request: Request) -> bool:
    """Whether a name or label of the model is there as the training file wrote it. One word is too few to guess by."""
    if request.schema is None or (encoding := request.trained.encoding) is None:
        return False
    known = {text for column in request.schema.columns for text in (column.name, *(column.labels or ()))}
    found = map(str.strip, re.split(r'[,;\t\n|"]', sample.decode(_checked(encoding), "replace")))
    return any(cell in known and not cell.isascii() for cell in found)


def _refuse_a_mixture(cells: list[bytes], encoding: str) -> None:
    """One stray byte rules UTF-8 out, and any encoding of a byte a letter would then garble all the rest."""
    strays = [cell for cell in cells if cell.decode(errors="ignore").encode() != cell]
    has_single_bytes = all(len(cell.decode(encoding, "replace")) == len(cell) for cell in cells)
    if strays and has_single_bytes and 2 * len(strays) <= sum(not cell.isascii() for cell in cells):
        example = quoted(strays[0].decode(errors="replace"))
        raise InputError(
            f"The file is UTF-8 except for cells such as {example}. Correct those, or give its `encoding`."
        )
