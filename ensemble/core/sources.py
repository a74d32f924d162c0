"""Noticing that code has changed."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def source_digest(folder: Path, pattern: str) -> str:
    """Of the content of the files that match."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(folder.glob(pattern)))).hexdigest()
