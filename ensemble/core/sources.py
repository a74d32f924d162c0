"""Noticing that code has changed."""

import functools
import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def package_digest() -> str:
    return source_digest(PACKAGE, "**/*.py")


@functools.cache
def source_digest(folder: Path, pattern: str) -> str:
    """Of the content of the files that match."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(folder.glob(pattern)))).hexdigest()
