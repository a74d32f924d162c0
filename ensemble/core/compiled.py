"""Numba decorators that import Numba only at the first call, so that `--help` and `check` stay quick.

A kernel takes arrays, trusts its caller and fills the arrays that it is given. It cannot allocate: that
spares it Numba's reference counting, which costs more than the work in a small tree node.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Compiled:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._options = options

    @functools.cached_property
    def _dispatcher(self) -> Any:
        from ensemble.core.compiler import dispatcher

        return dispatcher(self._function, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """What Numba sees when one compiled function calls another."""
        return self._dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return cast(Function, _Compiled(function, entry=True))


def vector_kernel(function: Function) -> Function:
    """As `kernel`, with the freedom to regroup sums, which lets them use vector instructions."""
    return cast(Function, _Compiled(function, entry=True, fastmath={"reassoc", "contract", "nsz"}))


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _Compiled(function, entry=False))


def inlined(function: Function) -> Function:
    """As `step`, for a function so small that calling it would cost more than running it."""
    return cast(Function, _Compiled(function, entry=False, forceinline=True))
