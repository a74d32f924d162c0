"""A run of whole lines of a text file."""

import functools
from collections.abc import Iterator

from attrs import frozen


@frozen(slots=False, eq=False)
class Chunk:
    """UTF-8 with LF line ends. It is decoded only on demand: copying a large file takes as long as parsing it."""

    content: bytes = b""
    first_line: int = 1
    start: int = 0
    """Where in `content` the first line begins."""

    @functools.cached_property
    def text(self) -> str:
        return self.content[self.start :].decode()

    def top(self, n_bytes: int, n_lines: int = 0) -> str:
        """The first whole lines: at least so many bytes and so many lines, if there are."""
        end = max(self._end_of_line(self.start + n_bytes), self.from_line(self.first_line + n_lines).start)
        return self.content[self.start : end].decode()

    def lines(self) -> Iterator[str]:
        end = self.start
        while (start := end) < len(self.content):
            end = self._end_of_line(start)
            yield self.content[start:end].decode().removesuffix("\n")

    def from_line(self, line: int) -> Chunk:
        start = self.start
        for _ in range(line - self.first_line):
            start = self._end_of_line(start)
        return Chunk(self.content, line, start)

    def followed_by(self, other: Chunk) -> Chunk:
        return Chunk(self.content + other.content, self.first_line, self.start)

    def __contains__(self, text: str) -> bool:
        return self.content.find(text.encode(), self.start) >= 0

    def __len__(self) -> int:
        return len(self.content) - self.start

    def _end_of_line(self, position: int) -> int:
        return self.content.find(b"\n", position) + 1 or len(self.content)
