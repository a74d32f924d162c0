"""How Numba compiles a step: only as far as LLVM's code, which the kernel that calls it then takes in.

Left to itself, Numba optimises each function and makes machine code of it, and does both again inside every caller.
That triples the wait of a first run.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.core import cgutils, codegen, compiler, types
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate
from numba.extending import intrinsic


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


def callable_type(function: Callable[..., Any], kind: str, fastmath: Any) -> Any:
    """Numba's type for a step. `kind` is `instruction`, or LLVM's attribute for the function."""
    if kind == "instruction":
        return _instruction(function.__name__)

    @functools.cache
    def signature_for(arguments: tuple[Any, ...]) -> Any:
        flags: Any = compiler.Flags()
        library = _Unfinished(function.__qualname__, kind)
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.fastmath, flags.error_model = False, FastMathOptions(fastmath), "numpy"
        contexts = cpu_target.typing_context, cpu_target.target_context
        compiled = compiler.compile_extra(*contexts, with_plain_extremes(function), arguments, None, flags, {}, library)
        cpu_target.target_context.insert_user_function(function, compiled.fndesc, [library])
        return compiled.signature

    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return signature_for(tuple(map(_widened, arguments)))

    return types.Function(Template)


def with_plain_extremes(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy whose `min` and `max` are one comparison each.

    Numba's own pass through a stack slot, which LLVM 22 has been seen to share among the lanes of a vector.
    """
    names = function.__globals__ | {"min": _extreme("<"), "max": _extreme(">")}
    return functools.update_wrapper(FunctionType(function.__code__, names), function)


@functools.cache
def _extreme(beats: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type
        given = zip(cgutils.unpack_tuple(builder, arguments[0]), signature.args[0], strict=True)
        best, *others = (context.cast(builder, value, its_kind, kind) for value, its_kind in given)
        integers = builder.icmp_signed if getattr(kind, "signed", False) else builder.icmp_unsigned
        compare = builder.fcmp_ordered if isinstance(kind, types.Float) else integers
        for other in others:
            best = builder.select(compare(beats, other, best), other, best)
        return best

    def declare(context: Any, *kinds: Any) -> Any:
        return context.unify_types(*map(types.unliteral, kinds))(types.StarArgTuple.from_types(kinds)), emit

    return intrinsic(declare)


def _widened(kind: Any) -> Any:
    """One version of a step serves every constant and every size of integer."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


def _instruction(name: str) -> Any:
    def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, arguments[0]).data

    def load(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load_atomic(address(context, builder, *call), "acquire", 8)

    def update(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw(name, address(context, builder, signature, arguments), arguments[1], "acq_rel")

    def call(context: Any, builder: Any, *call: Any) -> Any:
        function = ir.FunctionType(ir.VoidType(), []).as_pointer()
        builder.call(builder.inttoptr(builder.load(address(context, builder, *call)), function), [])
        return context.get_dummy_value()

    declared: Any
    if name == "load":
        declared = intrinsic(lambda context, cell: (types.int64(cell), load))
    elif name == "call":
        declared = intrinsic(lambda context, cells: (types.none(cells), call))
    else:
        declared = intrinsic(lambda context, cell, value: (types.int64(cell, types.int64), update))
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(declared)
