"""Numba decorators that import Numba only at the first call, so that `--help` and `check` stay quick.

A kernel takes arrays, trusts its caller and fills the arrays that it is given. It cannot allocate: that
spares it Numba's reference counting, which costs more than the work in a small tree node.
"""

import functools
import os
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, cast, overload

IS_INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0")


class Kernel:
    def __init__(self, function: Callable[..., Any], fastmath: set[str] | bool) -> None:
        functools.update_wrapper(self, function)
        self.function, self.fastmath = function, fastmath

    @functools.cached_property
    def dispatcher(self) -> Any:
        if IS_INTERPRETED:
            from ensemble.jit.interpreter import interpreted

            return interpreted(self.function)
        from ensemble.jit.compiler import dispatcher

        return dispatcher(self.function, self.fastmath)

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


class DeviceFunction:
    def __init__(
        self,
        function: Callable[..., Any],
        *,
        inline: bool = False,
        fastmath: set[str] | bool = False,
        is_intrinsic: bool = False,
        is_abstract: bool = False,
    ) -> None:
        self.function, self.inline, self.fastmath = function, inline, fastmath
        self.is_intrinsic, self.is_abstract = is_intrinsic, is_abstract

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What a known Numba sees when compiled code calls this."""
        from ensemble.jit.linker import callable_type

        return callable_type(self)

    def __call__(self, *arguments: Any) -> Any:
        """Only a kernel that runs as plain Python calls this."""
        from ensemble.jit.interpreter import with_wrapping_casts

        return with_wrapping_casts(self.function)(*arguments)


@overload
def kernel[Function: Callable[..., Any]](function: Function) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](*, fastmath: set[str]) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, *, fastmath: set[str] | bool = False) -> Any:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    declare = functools.partial(Kernel, fastmath=fastmath)
    return declare(function) if function else declare


@overload
def device_function[Function: Callable[..., Any]](function: Function) -> Function: ...
@overload
def device_function[Function: Callable[..., Any]](*, fastmath: set[str]) -> Callable[[Function], Function]: ...
def device_function(function: Any = None, *, fastmath: set[str] | bool = False) -> Any:
    """Compile a function that only kernels call. It stays a function, so its loops have the registers to themselves."""
    declare = functools.partial(DeviceFunction, fastmath=fastmath)
    return declare(function) if function else declare


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A device function that costs less to run than to call, or that takes many arrays."""
    return cast(Function, DeviceFunction(function, inline=True))


def intrinsic[Function: Callable[..., Any]](function: Function) -> Function:
    """Stand for the instruction of that name in `intrinsics.py`. The body says what it does."""
    return cast(Function, DeviceFunction(function, is_intrinsic=True))


def abstract[Function: Callable[..., Any]](function: Function) -> Function:
    """Declare a device function that has several implementations. `instantiated` chooses one."""
    return cast(Function, DeviceFunction(function, is_abstract=True))


def instantiated(template: Any, implementations: Iterable[Any], name: str) -> Kernel:
    """A copy of a kernel in which each abstract function is the implementation of the same name."""
    by_name = {one.function.__name__: one for one in implementations}

    @functools.cache
    def resolved(callee: DeviceFunction) -> DeviceFunction:
        if callee.is_abstract:
            return resolved(by_name[callee.function.__name__])
        if callee.is_intrinsic:
            return callee
        return DeviceFunction(copied(callee.function), inline=callee.inline, fastmath=callee.fastmath)

    def copied(function: Callable[..., Any]) -> Callable[..., Any]:
        copy = with_callees(function, resolved)
        copy.__qualname__ += f"_{name}"  # Cached machine code goes by name.
        return copy

    return Kernel(copied(template.function), template.fastmath)


def with_callees(function: Callable[..., Any], replace: Callable[[DeviceFunction], Any]) -> Callable[..., Any]:
    """A copy that calls `replace(callee)` in place of each device function."""
    used = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    names = function.__globals__ | {name: replace(one) for name, one in used.items() if isinstance(one, DeviceFunction)}
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    return functools.update_wrapper(copy, function)


def specialised(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments of these types, which it then takes on trust.

    Finding the types of sixty arrays takes as long as growing a small tree.
    """
    if IS_INTERPRETED:
        return function
    from ensemble.jit.compiler import entry_point

    return entry_point(function.dispatcher, arguments)


def monomorphic[Function: Callable[..., Any]](function: Function) -> Function:
    """For a kernel that always gets the same types: it is `specialised` at its first call."""
    entry_points: list[Callable[..., Any]] = []

    def call(*arguments: Any) -> Any:
        if not entry_points:
            entry_points.append(specialised(function, *arguments))
        return entry_points[0](*arguments)

    return cast(Function, call)
