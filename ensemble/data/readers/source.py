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
from ensemble.data.limits import MAX_LINE_LENGTH, check_expansion, check_limit, expansion_limit
from ensemble.data.readers.arff import read_arff
from ensemble.data.readers.block import Block
from ensemble.data.readers.delimited import read_delimited
from ensemble.data.readers.excel import read_excel
from ensemble.data.readers.parquet import read_parquet
from ensemble.data.readers.request import Request

CHUNK_BYTES = 8_000_000
_ARFF_START = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\s", re.IGNORECASE)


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
                first = next(chunks, "")
                is_arff = data_name(path)[1] == ".arff" or _ARFF_START.match(first)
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
    if streaming:
        yield from iter(lambda: (expanded or stream).read(CHUNK_BYTES), b"")
    elif expanded is None:
        yield stream.read()
    else:
        size, parts = os.fstat(stream.fileno()).st_size, list[bytes]()
        while len(parts) * CHUNK_BYTES <= expansion_limit(size) and (part := expanded.read(CHUNK_BYTES)):
            parts.append(part)
        check_expansion(sum(map(len, parts)), size)
        yield b"".join(parts)


def _text_chunks(chunks: Iterator[bytes], request: Request) -> Iterator[str]:
    """Yield runs of whole lines, each line ended by LF alone."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    rest, lines_before, all_ascii, chunk = "", 0, True, next(chunks, b"")
    while chunk:
        following = next(chunks, b"")
        if all_ascii:  # ASCII fits most encodings, so the choice stays open until other text comes.
            encoding = _encoding_of(_whole_characters(chunk) if following else chunk, request)
            decoder = codecs.getincrementaldecoder(encoding)()
            all_ascii = bool(following) and chunk.isascii()
        try:
            text = rest + line_ends.decode(decoder.decode(chunk, not following), not following)
        except UnicodeError as error:
            line = lines_before + chunk.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise located(request.source, line, f"This is not {encoding} text. Give its `encoding`.") from None
        if (nul := text.find("\0")) >= 0:
            problem = "There is a NUL character, so the file is binary, damaged, or needs its `encoding` given."
            raise located(request.source, lines_before + text.count("\n", 0, nul) + 1, problem)
        end = text.rfind("\n") + 1 if following else len(text)
        rest = text[end:]
        check_limit("characters in a line", len(rest), MAX_LINE_LENGTH, "Is this a table?")
        if end:
            yield text[:end] if lines_before else text[:end].lstrip("\ufeff")
        lines_before += text.count("\n") if following else 0
        chunk = following


def _whole_characters(chunk: bytes) -> bytes:
    """Shorten a chunk to a place where no UTF-8 or UTF-16 character is cut in two."""
    return chunk[: next((end for end in range(len(chunk), 0, -4) if chunk[end - 1] < 128), None)]


def _encoding_of(content: bytes, request: Request) -> str:
    from charset_normalizer import from_bytes

    if given := request.options.encoding:
        try:
            "".encode(given)
        except (LookupError, ValueError):
            raise InputError(f"{quoted(given)} is not an `encoding`. Examples are utf-8, cp1250 and gbk.") from None
        if request.is_training:
            return given
    candidates = ["utf_8", "utf_16", "utf_32", given or "cp1252"]
    matches = from_bytes(content, cp_isolation=candidates, threshold=100, preemptive_behaviour=False)
    if not matches:
        raise InputError("The file is not text in UTF-8, UTF-16 or Windows-1252. If it is text, give its `encoding`.")
    # They stand in the order of how much like prose they read, which says little about a table.
    return min(matches, key=lambda match: not match.encoding.startswith("utf")).encoding
