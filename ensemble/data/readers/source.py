"""From a path to blocks: opening, expanding and decoding a file, and telling its format."""

import codecs
import gzip
import io
import itertools
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from ensemble.core.errors import InputError, located, quoted, suggestion
from ensemble.core.text import encoding_of
from ensemble.data.limits import MAX_LINE_LENGTH, check_expansion, check_limit, expansion_limit
from ensemble.data.readers.arff import read_arff
from ensemble.data.readers.block import Block
from ensemble.data.readers.chunk import Chunk
from ensemble.data.readers.delimited import read_delimited
from ensemble.data.readers.excel import read_excel
from ensemble.data.readers.parquet import read_parquet
from ensemble.data.readers.request import Request

CHUNK_BYTES = 8_000_000
_ARFF_START = re.compile(rb"(?:\s++|%.*+)*+@(?:relation|attribute)\s", re.IGNORECASE)


def read_file(path: Path, request: Request) -> Iterator[Block]:
    try:
        with path.open("rb") as stream:
            magic = stream.peek(4)[:4]
            if magic == b"PAR1":
                yield from read_parquet(path, request)
            elif magic == b"PK\x03\x04":
                yield read_excel(stream.read(), request)
            elif magic == b"\xd0\xcf\x11\xe0":
                raise InputError("This is an old or password-protected workbook. Save it as plain xlsx or as CSV.")
            else:
                chunks = _text_chunks(_byte_chunks(stream, request.streaming), request)
                first = next(chunks, Chunk())
                is_arff = data_name(path)[1] == ".arff" or _ARFF_START.match(first.content)
                yield from (read_arff if is_arff else read_delimited)(itertools.chain([first], chunks), request)
    except FileNotFoundError:
        neighbours = sorted(os.listdir(path.parent))[:1000] if os.access(path.parent, os.R_OK) else []
        raise InputError(f"No such file. {suggestion(path.name, neighbours) if neighbours else ''}".strip()) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The compressed file is damaged or cut off: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror or error}.") from None


def data_name(path: Path) -> tuple[str, str]:
    """A file's stem and its suffix in lower case, both without `.gz`."""
    inner = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return inner.stem, inner.suffix.lower()


def _byte_chunks(stream: io.BufferedReader, streaming: bool) -> Iterator[bytes]:
    expanded = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else None
    size = os.fstat(stream.fileno()).st_size
    if streaming:
        yield from iter(lambda: (expanded or stream).read(CHUNK_BYTES), b"")
    elif expanded is None:
        yield stream.read(size) + stream.read()  # Without a size, a stream that was peeked at is copied twice.
    else:
        parts: list[bytes] = []
        while len(parts) * CHUNK_BYTES <= expansion_limit(size) and (part := expanded.read(CHUNK_BYTES)):
            parts.append(part)
        check_expansion(sum(map(len, parts)), size)
        yield b"".join(parts)


def _text_chunks(parts: Iterator[bytes], request: Request) -> Iterator[Chunk]:
    line, rest = 1, b""
    for part, is_last in _as_utf8(parts, request):
        content = rest + part
        if (nul := content.find(b"\0")) >= 0:
            problem = "There is a NUL character, so the file is binary, damaged, or needs its `encoding` given."
            raise located(request.source, line + content.count(b"\n", 0, nul), problem)
        end = len(content) if is_last else content.rfind(b"\n") + 1
        rest = content[end:]
        check_limit("characters in a line", len(rest), MAX_LINE_LENGTH, "Is this a table?")
        if end:
            yield Chunk(content[:end].removeprefix(codecs.BOM_UTF8), line)
        line += 0 if is_last else content.count(b"\n")


def _as_utf8(parts: Iterator[bytes], request: Request) -> Iterator[tuple[bytes, bool]]:
    """Yield each part as UTF-8 with LF line ends, and whether it is the last."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line, decoder, part = 1, None, next(parts, b"")
    while part:
        is_last = not (following := next(parts, b""))
        converted = part
        # ASCII needs no converting, and leaves the choice of an encoding open until other text comes.
        if decoder is None and (not part.isascii() or (request.is_training and request.options.encoding)):
            encoding = _encoding_of(part if is_last else _whole_characters(part), request)
            decoder = codecs.getincrementaldecoder(encoding)()
        if decoder is not None or b"\r" in part or line_ends.getstate()[1]:
            try:
                text = part.decode() if decoder is None else decoder.decode(part, is_last)
                converted = line_ends.decode(text, is_last).encode()
            except UnicodeError as error:
                line += part.count(b"\n", 0, getattr(error, "start", 0))
                raise located(request.source, line, f"This is not {encoding} text. Give its `encoding`.") from None
        yield converted, is_last
        line, part = line + (0 if is_last else converted.count(b"\n")), following


def _whole_characters(chunk: bytes) -> bytes:
    """Shorten a chunk to a place where no UTF-8 or UTF-16 character is cut in two."""
    return chunk[: next((end for end in range(len(chunk), 0, -4) if chunk[end - 1] < 128), None)]


def _encoding_of(content: bytes, request: Request) -> str:
    if given := request.options.encoding:
        try:
            "".encode(given)
        except (LookupError, ValueError):
            raise InputError(f"{quoted(given)} is not an `encoding`. Examples are utf-8, cp1250 and gbk.") from None
        if request.is_training:
            return given
    if (encoding := encoding_of(content, given or "cp1252")) is None:
        raise InputError("The file is not text in UTF-8, UTF-16 or Windows-1252. If it is text, give its `encoding`.")
    return encoding
