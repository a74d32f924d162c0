"""Compiling a kernel. This needs only Numba's public interface; `linker.py` and `cache.py` speed up a known Numba."""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from ensemble.jit.decorators import DeviceFunction, with_callees
from ensemble.jit.intrinsics import INTRINSICS, with_plain_extremes
from ensemble.jit.sources import source_key

KNOWN_VERSIONS = ((0, 68), (0, 68))
"""The first and the last Numba whose internals have been checked."""
USES_INTERNALS = KNOWN_VERSIONS[0] <= numba.version_info.short <= KNOWN_VERSIONS[1] and not os.environ.get(
    "ENSEMBLE_STOCK_NUMBA"
)

config: Any = numba.config
log = logging.getLogger("ensemble")

_SECONDS_UNNOTICED = 1.5
_KEY_MARK = ".key_"


def dispatcher(function: Callable[..., Any], fastmath: set[str] | bool) -> Any:
    """Numba watches only a kernel's own file. Its cache goes by the kernel's name, so that gets a key of all source."""
    function = with_plain_extremes(function if USES_INTERNALS else with_callees(function, _stock))
    function.__qualname__ += f"{_KEY_MARK}{source_key(function)}_{USES_INTERNALS:d}{bool(config.BOUNDSCHECK):d}"
    compiled: Any = numba.njit(function, nogil=True, fastmath=fastmath, **_options())
    try:
        if USES_INTERNALS:
            from ensemble.jit.cache import KernelCache

            compiled._cache = KernelCache(function, _KEY_MARK)
        else:
            compiled.enable_caching()
    except RuntimeError:
        _announce_no_cache()
    return compiled


def entry_point(compiled: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    return compiled.compile(tuple(map(compiled.typeof_pyval, arguments))) if USES_INTERNALS else compiled


@functools.cache
def _options() -> dict[str, Any]:
    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
    with contextlib.suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        if hasattr(CPUTargetOptions, "_nrt"):
            options["_nrt"] = False
    return options


@functools.cache
def _stock(callee: DeviceFunction) -> Any:
    if callee.is_intrinsic:
        return INTRINSICS[callee.function.__name__]
    options: Any = _options() | {"forceinline": callee.inline, "fastmath": callee.fastmath, "no_cpython_wrapper": True}
    return numba.njit(with_plain_extremes(with_callees(callee.function, _stock)), **options)


class _Notice(event.Listener):
    """Says so when one of our kernels takes long to compile. Numba compiles one function at a time."""

    def on_start(self, started: Any) -> None:
        if _KEY_MARK in started.data["dispatcher"].py_func.__qualname__:
            self._timer = threading.Timer(_SECONDS_UNNOTICED, _announce_compiling)
            self._timer.daemon = True
            self._timer.start()

    def on_end(self, ended: Any) -> None:
        if _KEY_MARK in ended.data["dispatcher"].py_func.__qualname__:
            self._timer.cancel()


event.register("numba:compile", _Notice())


@functools.cache
def _announce_no_cache() -> None:
    log.warning("Compiling, as on every start: no folder for the cache can be written. Set NUMBA_CACHE_DIR to one.")


@functools.cache
def _announce_compiling() -> None:
    wait = "half a minute" if USES_INTERNALS else "three minutes with this version of Numba"
    log.warning("Compiling Ensemble's numeric code for this machine. This happens once and takes up to %s.", wait)
