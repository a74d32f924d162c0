"""What kernels need and Numba lacks, as LLVM instructions: atomic operations, a call by address, plain min and max."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def with_plain_extremes(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy, with globals of its own, whose `min` and `max` are one comparison each.

    Numba's own pass through a stack slot, which LLVM 22 has been seen to share among the lanes of a vector.
    """
    names = function.__globals__ | {"min": _extreme("<"), "max": _extreme(">")}
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    return functools.update_wrapper(copy, function)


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


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the first cell of the first argument."""
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


def _load(context: Any, builder: Any, *call: Any) -> Any:
    return builder.load_atomic(_address(context, builder, *call), "acquire", 8)


def _read_modify_write(operation: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw(operation, _address(context, builder, signature, arguments), arguments[1], "acq_rel")

    return intrinsic(lambda context, cell, value: (types.int64(cell, types.int64), emit))


def _call(context: Any, builder: Any, *call: Any) -> Any:
    function = ir.FunctionType(ir.VoidType(), []).as_pointer()
    builder.call(builder.inttoptr(builder.load(_address(context, builder, *call)), function), [])
    return context.get_dummy_value()


INTRINSICS = {
    "atomic_load": intrinsic(lambda context, cell: (types.int64(cell), _load)),
    "atomic_add": _read_modify_write("add"),
    "atomic_exchange": _read_modify_write("xchg"),
    "call_address": intrinsic(lambda context, cell: (types.none(cell), _call)),
}
