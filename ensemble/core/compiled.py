"""Numba decorators that import Numba only at the first call, so that `--help` and `check` stay quick.

A kernel takes arrays, trusts its caller and fills the arrays that it is given. It cannot allocate: that
spares it Numba's reference counting, which costs more than the work in a small tree node.
"""

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

IS_INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0")


class _Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._options = options

    @functools.cached_property
    def _dispatcher(self) -> Any:
        if IS_INTERPRETED:
            from ensemble.core.interpreter import interpreted

            return interpreted(self._function)
        from ensemble.core.compiler import dispatcher

        return dispatcher(self._function, **self._options)

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)


class _MonotypeKernel(_Kernel):
    _entry: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry is None:
            self._entry = self._dispatcher.compile(tuple(map(self._dispatcher.typeof_pyval, arguments)))
        return self._entry(*arguments)


class _Step:
    def __init__(self, function: Callable[..., Any], kind: str, fuses: bool = False) -> None:
        self._function = function
        self._kind = kind
        self._fuses = fuses

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What Numba sees when compiled code calls this."""
        from ensemble.core.linker import callable_type

        return callable_type(self._function, self._kind, self._fuses)

    def __call__(self, *arguments: Any) -> Any:
        """Only a kernel that runs as plain Python calls this."""
        from ensemble.core.interpreter import with_wrapping_casts

        return with_wrapping_casts(self._function)(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return cast(Function, _Kernel(function))


def vector_kernel(function: Function) -> Function:
    """As `kernel`, with the freedom to regroup sums, which lets them use vector instructions."""
    return cast(Function, _Kernel(function, fastmath={"reassoc", "contract", "nsz"}))


def monotype_kernel(function: Function) -> Function:
    """As `kernel`, for callers that vouch for the types of the arguments: every call must have those of the first.

    Finding the types of sixty arrays takes as long as growing a small tree.
    """
    return cast(Function, _Kernel(function) if IS_INTERPRETED else _MonotypeKernel(function))


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It stays a function, so its loops have the registers to themselves."""
    return cast(Function, _Step(function, "noinline"))


def fused_step(function: Function) -> Function:
    """As `step`, with the freedom to multiply and add in one instruction, which rounds once."""
    return cast(Function, _Step(function, "noinline", fuses=True))


def inlined(function: Function) -> Function:
    """As `step`, for a function that costs less to run than to call, or that takes many arrays."""
    return cast(Function, _Step(function, "alwaysinline"))


def instruction(function: Function) -> Function:
    """Stand for the processor's instruction of that name, atomic if it is on a `cell`. The body says what it does."""
    return cast(Function, _Step(function, "instruction"))
