"""Numba's cache on disk, made quicker to load and safe to share. This uses Numba's internals."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):
    """The kernel's name holds the key of its source after `key_mark`, so its file's date need not be watched."""

    def __init__(self, function: Callable[..., Any], key_mark: str) -> None:
        super().__init__(function)
        self._kernel, _, key = self._impl.filename_base.partition(key_mark)
        self._any_key, self._own_key = key_mark, key_mark + key.partition("_")[0]
        self._cache_file = _CacheFile(self.cache_path, self._impl.filename_base, "")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all of its typing tables, which takes 0.2 s and which only compiling needs.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk should cost the cache, not the fit.
            super().save_overload(sig, data)
            for file in Path(self.cache_path).glob(f"{self._kernel}{self._any_key}*"):
                if self._own_key not in file.name:
                    file.unlink()


class _CacheFile(IndexDataCacheFile):
    def _data_name(self, number: int) -> str:
        # Two processes that compile different signatures at once would otherwise pick the same file.
        return str(super()._data_name(number)).replace(".nbc", f".{os.getpid()}.nbc")
