"""Noticing that code has changed."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]


def package_digest() -> str:
    return source_digest(PACKAGE, "**/*.py")


def source_key(function: Callable[..., Any]) -> str:
    """Of all the source that can be compiled into a function: the package and, for a plug-in, its own folder."""
    folder = Path(inspect.getfile(function)).parent
    return package_digest()[:12] + ("" if folder.is_relative_to(PACKAGE) else source_digest(folder, "*.py")[:12])


@functools.cache
def source_digest(folder: Path, pattern: str) -> str:
    """Of the content of the files that match."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(folder.glob(pattern)))).hexdigest()
