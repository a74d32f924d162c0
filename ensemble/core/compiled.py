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

    def specialised(self, *arguments: Any) -> Callable[..., Any]:
        """The machine code for arguments of these types, which it then takes on trust.

        Finding the types of sixty arrays takes as long as growing a small tree.
        """
        if IS_INTERPRETED:
            return self._dispatcher
        return self._dispatcher.compile(tuple(map(self._dispatcher.typeof_pyval, arguments)))


class _Step:
    def __init__(self, function: Callable[..., Any], kind: str, fastmath: Any = False) -> None:
        self._function = function
        self._kind = kind
        self._fastmath = fastmath

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What Numba sees when compiled code calls this."""
        from ensemble.core.linker import callable_type

        return callable_type(self._function, self._kind, self._fastmath)

    def __call__(self, *arguments: Any) -> Any:
        """Only a kernel that runs as plain Python calls this."""
        from ensemble.core.interpreter import with_wrapping_casts

        return with_wrapping_casts(self._function)(*arguments)


def kernel(function: Any = None, **options: Any) -> Any:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _Kernel(function, **options) if function else functools.partial(kernel, **options)


def step(function: Any = None, **options: Any) -> Any:
    """Compile a function that only kernels call. It stays a function, so its loops have the registers to themselves."""
    return _Step(function, "noinline", **options) if function else functools.partial(step, **options)


def inlined(function: Function) -> Function:
    """As `step`, for a function that costs less to run than to call, or that takes many arrays."""
    return cast(Function, _Step(function, "alwaysinline"))


def instruction(function: Function) -> Function:
    """Stand for the processor's instruction of that name, atomic if it is on a `cell`. The body says what it does."""
    return cast(Function, _Step(function, "instruction"))
