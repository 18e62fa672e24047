"""Teaches Numba the type of a pack (see `packs`), and arithmetic on it.

Importing this module lets compiled code apply `+`, `-`, `*`, `/`, `min` and `max` to two packs, or
to a pack and a number. In LLVM, a pack is an array of *vectors*, each of which fills one register.

The functions here run while Numba compiles, and emit LLVM instructions. They take the arguments
of Numba's low-level extension API: the target `context`, an llvmlite `builder`, the Numba types of
a call (its `signature`, or `kinds`), and the LLVM `values` of its arguments.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from embryo.compiled.cpu import REGISTER_BYTES, REGISTERS_PER_PACK

_FAST_MATH = ("contract",)  # LLVM may fuse a multiplication with an addition, but reorder nothing


class PackType(types.Type):
    """The Numba type of a pack of `dtype`. Without `lanes`, it has this CPU's usual size."""

    def __init__(self, dtype: types.Float, lanes: int = 0) -> None:
        self.dtype = dtype
        self.vector_lanes = REGISTER_BYTES * 8 // dtype.bitwidth
        self.lanes = lanes or REGISTERS_PER_PACK * self.vector_lanes
        self.registers = self.lanes // self.vector_lanes
        number = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.vector = ir.VectorType(number, self.vector_lanes)
        super().__init__(f"pack({dtype} x {self.lanes})")


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    """Tells Numba which LLVM type holds a pack."""

    def __init__(self, manager: Any, pack: PackType) -> None:
        super().__init__(manager, pack, ir.ArrayType(pack.vector, pack.registers))


def shuffle(builder: Any, vector: Any, order: Sequence[int]) -> Any:
    """A new vector of the lanes that `order` lists."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
    return builder.shuffle_vector(vector, vector, mask)


def by_register(context: Any, builder: Any, pack: PackType, kinds: Any, values: Any) -> list[Any]:
    """For each register, a tuple with one vector from each value. A number fills every lane."""

    def vectors_of(kind: Any, value: Any) -> Any:
        if kind == pack:
            return cgutils.unpack_tuple(builder, value)
        number = context.cast(builder, value, kind, pack.dtype)
        in_first_lane = builder.insert_element(pack.vector(None), number, ir.IntType(32)(0))
        in_every_lane = shuffle(builder, in_first_lane, [0] * pack.vector_lanes)
        return [in_every_lane] * pack.registers

    return list(zip(*map(vectors_of, kinds, values, strict=True), strict=True))


def lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Extend `emit(builder, *vectors)`, an operation on one register, to whole packs."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        registers = by_register(context, builder, signature.return_type, signature.args, values)
        return cgutils.pack_array(builder, [emit(builder, *vectors) for vectors in registers])

    return lower


def emit_add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_FAST_MATH)


def emit_subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=_FAST_MATH)


def emit_multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=_FAST_MATH)


def emit_divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b)


def emit_max(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def emit_min(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _result_type(a: Any, b: Any) -> PackType | None:
    """The type of the first operand that is a pack. If neither is, None leaves it to Numba."""
    for kind in a, b:
        if isinstance(kind, PackType):
            return kind
    return None


def _define(function: Any, emit: Callable[..., Any]) -> None:
    """Let a built-in of two arguments take two packs, or a pack and a number."""
    type_callable(function)(lambda context: _result_type)
    for kinds in (PackType, PackType), (PackType, types.Number), (types.Number, PackType):
        lower_builtin(function, *kinds)(lanewise(emit))


_define(operator.add, emit_add)
_define(operator.iadd, emit_add)
_define(operator.sub, emit_subtract)
_define(operator.mul, emit_multiply)
_define(operator.truediv, emit_divide)
_define(max, emit_max)
_define(min, emit_min)
