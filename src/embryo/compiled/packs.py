"""Packs: a run of numbers that compiled code handles as one value.

Arithmetic on a pack is an LLVM vector instruction, which LLVM maps to whatever registers the CPU
has. A pack fills several registers, so the CPU always has independent work in flight.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from embryo.compiled.compiler import CPU_FEATURES

PACK_BYTES = 256 if "+avx512f" in CPU_FEATURES else 64
_FAST_MATH = ("contract",)  # fuse multiply and add; reorder nothing

Pack: TypeAlias = Any


def lanes_of(dtype: DTypeLike) -> int:
    """How many numbers a pack holds."""
    return PACK_BYTES // np.dtype(dtype).itemsize


def whole_packs(count: int, dtype: DTypeLike) -> int:
    """`count`, rounded up to fill its last pack."""
    return count + -count % lanes_of(dtype)


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> np.ndarray:
    """Rows of whole packs that start on a cache line."""
    size = rows * whole_packs(columns, dtype) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(rows, whole_packs(columns, dtype))


def packed(array: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A copy of the rows, filled up to whole packs with zeros."""
    padded = aligned_zeros(len(array), array.shape[1], dtype)
    padded[:, : array.shape[1]] = array
    return padded


def new_tallies(count: int, dtype: DTypeLike) -> np.ndarray:
    """Rows for `tally` to add to."""
    return aligned_zeros(count, 1, dtype).reshape(4 * count, -1)[:count]


class PackType(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype, self.lanes = dtype, PACK_BYTES * 8 // dtype.bitwidth
        self.vector = ir.VectorType(
            ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType(), self.lanes
        )
        super().__init__(f"pack({dtype})")


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: PackType) -> None:
        super().__init__(manager, pack, pack.vector)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, mask)


def _vectors(context: Any, builder: Any, pack: PackType, kinds: Any, values: Any) -> list[Any]:
    """The values as vectors; a number goes into every lane, in the pack's precision."""

    def spread(kind: Any, value: Any) -> Any:
        number = context.cast(builder, value, kind, pack.dtype)
        first = builder.insert_element(pack.vector(None), number, ir.IntType(32)(0))
        return _shuffle(builder, first, [0] * pack.lanes)

    return [v if k == pack else spread(k, v) for k, v in zip(kinds, values, strict=True)]


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _define(function: Any, emit: Callable[..., Any]) -> None:
    """Let a built-in of two arguments take two packs, or a pack and a number."""

    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, PackType)), None)

    @lower_builtin(function, PackType, PackType)
    @lower_builtin(function, PackType, types.Number)
    @lower_builtin(function, types.Number, PackType)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pack = signature.return_type
        return emit(builder, *_vectors(context, builder, pack, signature.args, values))


for _functions, _emit in {
    (operator.add, operator.iadd): lambda ll, a, b: ll.fadd(a, b, flags=_FAST_MATH),
    (operator.sub,): lambda ll, a, b: ll.fsub(a, b, flags=_FAST_MATH),
    (operator.mul,): lambda ll, a, b: ll.fmul(a, b, flags=_FAST_MATH),
    (operator.truediv,): lambda ll, a, b: ll.fdiv(a, b),
    (max,): _larger,
    (min,): _smaller,
}.items():
    for _function in _functions:
        _define(_function, _emit)


def _pointer(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Where `array[row, column]` lies. Nothing is checked or wrapped."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [context.cast(builder, values[i], kinds[i], types.intp) for i in (1, 2)]
    return cgutils.get_item_pointer(context, builder, kinds[0], array, index)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    pointer = _pointer(context, builder, kinds, values)
    return builder.bitcast(pointer, PackType(kinds[0].dtype).vector.as_pointer())


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """How many of this array's numbers a pack holds, as a constant."""
    count = PackType(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """The pack that starts at `array[row, column]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4)

    return PackType(array.dtype)(array, row, column), emit


@intrinsic
def load_bytes(typing: Any, array: Any, row: Any) -> Any:
    """A row of bytes, as a pack of float32."""
    pack = PackType(types.float32)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = context.get_constant(types.intp, 0)
        pointer = _pointer(context, builder, (array, row, types.intp), (*values, zero))
        raw = builder.bitcast(pointer, ir.VectorType(ir.IntType(8), pack.lanes).as_pointer())
        return builder.uitofp(builder.load(raw, align=1), pack.vector)

    return pack(array, row), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, pack: Any) -> Any:
    """Write a pack from `array[row, column]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature.args, values), align=4)

    return types.void(array, row, column, pack), emit


@intrinsic
def filled(typing: Any, like: Any, number: Any) -> Any:
    """A pack with `number` in every lane, in the precision of the array or pack `like`."""
    pack = PackType(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _vectors(context, builder, pack, signature.args[1:], values[1:])[0]

    return pack(like, number), emit


@intrinsic
def unless_nan(typing: Any, first: Any, second: Any) -> Any:
    """`first`, with its NaN lanes taken from `second`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("ord", values[0], values[0]), *values)

    return first(first, second), emit


@intrinsic
def leading(typing: Any, pack: Any, count: Any) -> Any:
    """The pack's first `count` lanes, followed by zeros."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, limit = _vectors(context, builder, pack, signature.args, values)
        wanted = builder.fcmp_ordered("<", pack.vector(list(map(float, range(pack.lanes)))), limit)
        return builder.select(wanted, vector, pack.vector(None))

    return pack(pack, count), emit


@intrinsic
def tally(typing: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add the products of two packs' lanes to `sums[row]`, which is a quarter of a pack wide."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        width, zero = a.lanes // 4, context.get_constant(types.intp, 0)
        address = _address(context, builder, (sums, row, types.intp), (*values[:2], zero))
        pointer = builder.bitcast(address, ir.VectorType(a.vector.element, width).as_pointer())
        total = builder.load(pointer, align=4)
        for start in range(0, a.lanes, width):
            order = list(range(start, start + width))
            product = builder.fmul(
                *(_shuffle(builder, v, order) for v in values[2:]), flags=_FAST_MATH
            )
            total = builder.fadd(total, product, flags=_FAST_MATH)
        builder.store(total, pointer, align=4)

    return types.void(sums, row, a, b), emit


def _reduction(combine: Callable[..., Any]) -> Any:
    """Folds a pack's lanes into one number, always in the same order."""

    @intrinsic
    def reduce(typing: Any, pack: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vector = values[0]
            while half := vector.type.count // 2:
                halves = (list(range(start, start + half)) for start in (0, half))
                vector = combine(builder, *(_shuffle(builder, vector, order) for order in halves))
            return builder.extract_element(vector, ir.IntType(32)(0))

        return pack.dtype(pack), emit

    return reduce


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest = _reduction(_larger)
