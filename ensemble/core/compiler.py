"""How Numba compiles a kernel: its options, its cache and the notice that it is compiling."""

import contextlib
import functools
import inspect
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from ensemble.core.linker import with_plain_extremes
from ensemble.core.sources import PACKAGE, package_digest, source_digest

config: Any = numba.config
log = logging.getLogger("ensemble")

_SECONDS_UNNOTICED = 1.5


def dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "nogil": True}
    compiled: Any = numba.njit(**options)(with_plain_extremes(function))
    try:
        compiled._cache = _PackageCache(function)
    except RuntimeError:
        _announce_no_cache()
    return compiled


class _PackageCache(FunctionCache):
    """Numba's cache, renewed when any file of the package changes: Numba watches only the kernel's own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = self._impl.filename_base + (".checked" if config.BOUNDSCHECK else "")
        stamp = _stamp(Path(inspect.getfile(function)).parent)
        self._cache_file = _CacheFile(self.cache_path, f"{name}.{stamp[:12]}{stamp[64:76]}", stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all of its typing tables, which takes 0.2 s and which only compiling needs.
        loaded = None
        with self._guard_against_spurious_io_errors():
            loaded = self._load_overload(sig, target_context)
        if loaded is None:
            self._notice = threading.Timer(_SECONDS_UNNOTICED, _announce_compiling)
            self._notice.daemon = True
            self._notice.start()
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        self._notice.cancel()
        with contextlib.suppress(OSError):  # A full disk should cost the cache, not the fit.
            super().save_overload(sig, data)


class _CacheFile(IndexDataCacheFile):
    def _data_name(self, number: int) -> str:
        # Two processes that compile different signatures at once would otherwise pick the same file.
        return str(super()._data_name(number)).replace(".nbc", f".{os.getpid()}.nbc")


@functools.cache
def _stamp(folder: Path) -> str:
    """`folder` is that of the kernel, which may be a plug-in's."""
    return package_digest() + ("" if folder.is_relative_to(PACKAGE) else source_digest(folder, "*.py"))


@functools.cache
def _announce_no_cache() -> None:
    log.warning("Compiling, as on every start: no folder for the cache can be written. Set NUMBA_CACHE_DIR to one.")


@functools.cache
def _announce_compiling() -> None:
    log.warning("Compiling Ensemble's numeric code for this machine. This happens once and takes up to half a minute.")
