"""Reading the top of a text line by line, and the rest in bulk."""

from collections.abc import Iterator


class Lines:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._chunk, self._start = chunks, "", 0

    def __iter__(self) -> Iterator[str]:
        """Yield the lines, without their ends."""
        for chunk in self._chunks:
            self._chunk, self._start = chunk, 0
            while (start := self._start) < len(chunk):
                self._start = chunk.find("\n", start) + 1 or len(chunk)
                yield chunk[start : self._start].removesuffix("\n")

    def rest(self) -> Iterator[str]:
        """Yield what has not been read yet, in at least one chunk."""
        yield self._chunk[self._start :]
        yield from self._chunks
