"""Running kernels as plain Python, under NUMBA_DISABLE_JIT=1, for a debugger or a coverage tool.

Compiled code computes in 64 bits whatever an array holds, wraps round when it casts or stores, and reads a record's
fields as attributes. NumPy does none of these, so arguments and casts are replaced by ones that do.
"""

import functools
from collections.abc import Callable, Iterator
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np


def interpreted(kernel: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _plain(with_wrapping_casts(kernel)(*map(_as_compiled, arguments)))

    return run


@functools.cache
def with_wrapping_casts(function: Callable[..., Any]) -> Callable[..., Any]:
    return FunctionType(function.__code__, function.__globals__ | {"np": _NUMPY}, closure=function.__closure__)


class _Cast:
    def __init__(self, kind: type) -> None:
        self.dtype: np.dtype = np.dtype(kind)

    def __call__(self, number: Any) -> Any:
        bits = int(number) % 2**64
        return bits if self.dtype == np.uint64 else np.uint64(bits).astype(self.dtype).astype(np.int64)


_NUMPY = SimpleNamespace(
    **vars(np) | {kind.__name__: _Cast(kind) for kind in (np.int32, np.int64, np.uint32, np.uint64)}
)


class _Array(np.ndarray):
    def __getitem__(self, key: Any) -> Any:
        return _as_compiled(super().__getitem__(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, np.asarray(value).astype(self.dtype))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


class _Record:
    def __init__(self, record: np.void) -> None:
        vars(self)["_record"] = record

    def __getattr__(self, field: str) -> Any:
        return _as_compiled(self._record[field])

    def __setattr__(self, field: str, value: Any) -> None:
        self._record[field] = np.asarray(value).astype(self._record.dtype[field])


def _as_compiled(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.integer | np.bool_):
        return bool(value) if isinstance(value, np.bool_) else np.int64(value)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_compiled, value))
    if isinstance(value, np.void):
        return _Record(value)
    return np.float64(value) if isinstance(value, np.float32) else value


def _plain(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_plain, result))
    return result.item() if isinstance(result, np.generic) else result
