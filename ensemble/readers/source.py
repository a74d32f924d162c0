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

from ensemble.core.errors import InputError, located, suggestion
from ensemble.data.cells.block import Block
from ensemble.data.cells.request import Request
from ensemble.data.limits import MAX_LINE_LENGTH, check_expansion, check_limit, expansion_limit
from ensemble.readers.arff import read_arff
from ensemble.readers.chunk import Chunk
from ensemble.readers.delimited import read_delimited
from ensemble.readers.encoding import encoding_for
from ensemble.readers.excel import read_excel
from ensemble.readers.parquet import read_parquet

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
                chunks = _text_chunks(_as_utf8(*_with_encoding(stream, request), request), request)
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


def _with_encoding(stream: io.BufferedReader, request: Request) -> tuple[Iterator[bytes], str]:
    """A file that is read in parts is read twice, if it can be: its first accent may come late."""
    parts = _byte_chunks(stream, request.streaming)
    if request.streaming and stream.seekable():
        encoding = encoding_for(parts, request)
        stream.seek(0)
        return _byte_chunks(stream, request.streaming), encoding
    first = next(parts, b"")
    return itertools.chain([first], parts), encoding_for([first], request)


def _text_chunks(parts: Iterator[tuple[bytes, bool]], request: Request) -> Iterator[Chunk]:
    line, rest = 1, b""
    for part, is_last in parts:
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


def _as_utf8(parts: Iterator[bytes], encoding: str, request: Request) -> Iterator[tuple[bytes, bool]]:
    """Yield each part as UTF-8 with LF line ends, and whether it is the last."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, part = 1, next(parts, b"")
    while part:
        is_last = not (following := next(parts, b""))
        try:
            converted = decoder.decode(part, is_last).encode()
        except UnicodeError as error:
            line += part.count(b"\n", 0, getattr(error, "start", 0))
            problem = f"This is not {encoding} text. Correct the line, or give the file's `encoding`."
            raise located(request.source, line, problem) from None
        yield converted, is_last
        line, part = line + (0 if is_last else converted.count(b"\n")), following
