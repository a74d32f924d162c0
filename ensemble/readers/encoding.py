"""Telling a table's encoding. Its digits and punctuation would drown the few letters that show it."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator

from ensemble.core.errors import InputError, quoted
from ensemble.core.text import encoding_of
from ensemble.data.cells.request import Request

_PHRASE = re.compile(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|[ @-\xff])+")
"""No byte below @ is part of another character, except for the digits in GB18030's longest."""
_RUN = 32_768
_RUNS_JUDGED = 8
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


def encoding_for(parts: Iterable[bytes], request: Request) -> str:
    """The given one; else the training file's, unless this file shows that it is Unicode; else chardet's guess."""
    if given := request.given.encoding:
        return _checked(given)
    phrases, trained = _sample(parts), request.trained.encoding
    encoding = encoding_of(b"\n".join(phrases))
    if _shows_trained_text(phrases, trained or "cp1252", request):
        encoding = trained or "cp1252"
    elif trained and not _is_unicode(trained) and not (encoding and _is_unicode(encoding)):
        encoding = trained
    if encoding is None:
        raise InputError("The file is not text. If it is, give its `encoding`.")
    if codecs.lookup(encoding).name not in _UNICODE[:2]:
        _refuse_a_mixture(phrases, encoding)
        request.findings.encoding = encoding
        request.remark(f"Read as {encoding} text. If its letters look wrong, give `encoding`")
    return encoding


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError, ValueError:
        raise InputError(f"{quoted(encoding)} is not an `encoding`. Examples are utf-8, cp1250 and gbk.") from None
    return encoding


def _is_unicode(encoding: str) -> bool:
    return codecs.lookup(_checked(encoding)).name.startswith(_UNICODE)


def _sample(parts: Iterable[bytes]) -> list[bytes]:
    """The first distinct phrases that are not ASCII."""
    runs = (run for run in _runs_of_lines(parts) if not run.isascii() or _is_indivisible(run))
    first = list(itertools.islice(runs, _RUNS_JUDGED))
    if first and _is_indivisible(first[0]):
        return [first[0][: len(first[0]) // 4 * 4]]
    return _phrases(b"\n".join(first))


def _phrases(text: bytes) -> list[bytes]:
    return [phrase for phrase in dict.fromkeys(map(bytes.strip, _PHRASE.findall(text))) if not phrase.isascii()]


def _is_indivisible(run: bytes) -> bool:
    """In UTF-16 and ISO 2022, any byte may be part of a letter."""
    return (b"\0" in run and run.count(0) > len(run) // 8) or (b"\x1b" in run and b"\x1b$" in run)


def _runs_of_lines(parts: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for part in parts:
        for start in range(0, len(part), _RUN):
            run = rest + part[start : start + _RUN]
            end = max(map(run.rfind, (b"\n", b"\r", b",", b" "))) + 1 or len(run)
            yield run[:end]
            rest = run[end:]
    yield rest


def _shows_trained_text(phrases: list[bytes], encoding: str, request: Request) -> bool:
    """Whether the model's own names or labels are there in that encoding. A word or two are too few to guess by."""
    columns = request.schema.columns if request.schema and phrases else ()
    known = "\n".join(
        text for column in columns for text in (column.name, *(column.labels or ())) if not text.isascii()
    )
    return not set(_phrases(known.encode(_checked(encoding), "replace"))).isdisjoint(phrases)


def _refuse_a_mixture(phrases: list[bytes], encoding: str) -> None:
    """One stray byte rules UTF-8 out, and any encoding of a byte a letter would then garble all the rest."""
    strays = [phrase for phrase in phrases if phrase.decode(errors="ignore").encode() != phrase]
    has_single_bytes = all(len(phrase.decode(encoding, "replace")) == len(phrase) for phrase in phrases)
    if strays and has_single_bytes and 2 * len(strays) <= len(phrases):
        example = quoted(strays[0].decode(errors="replace"))
        raise InputError(f"The file is UTF-8 except for text such as {example}. Correct it, or give the `encoding`.")
