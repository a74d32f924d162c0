"""Compiling a device function only as far as LLVM's code, which the kernel then takes in. This uses Numba's internals.

Left to itself, Numba optimises each function and makes machine code of it, and does both again inside every caller.
That makes a first run several times as long.
"""

import functools
from typing import Any

from numba.core import codegen, compiler, types
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

from ensemble.jit.decorators import DeviceFunction
from ensemble.jit.intrinsics import INTRINSICS, with_plain_extremes


class _Unfinished(codegen.JITCodeLibrary):
    def __init__(self, name: str, attribute: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self._attribute = attribute

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and function.linkage == "":
                function.attributes.add(self._attribute)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def callable_type(callee: DeviceFunction) -> Any:
    function = callee.function
    if callee.is_intrinsic:
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(INTRINSICS[function.__name__])

    @functools.cache
    def signature_for(arguments: tuple[Any, ...]) -> Any:
        flags: Any = compiler.Flags()
        library = _Unfinished(function.__qualname__, "alwaysinline" if callee.inline else "noinline")
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.fastmath, flags.error_model = False, FastMathOptions(callee.fastmath), "numpy"
        contexts = cpu_target.typing_context, cpu_target.target_context
        compiled = compiler.compile_extra(*contexts, with_plain_extremes(function), arguments, None, flags, {}, library)
        cpu_target.target_context.insert_user_function(function, compiled.fndesc, [library])
        return compiled.signature

    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return signature_for(tuple(map(_widened, arguments)))

    return types.Function(Template)


def _widened(kind: Any) -> Any:
    """One version of a function serves every constant and every size of integer."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)
