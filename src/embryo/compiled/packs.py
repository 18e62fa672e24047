"""Packs: a run of numbers that compiled code handles as one value.

Arithmetic on a pack is an LLVM vector instruction, which LLVM maps to whatever registers the CPU
has. A pack fills several registers, so the CPU always has independent work in flight.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from embryo.compiled.compiler import CPU_FEATURES

# Four neurons' sums, an input and a weight must fit in the registers: 32 with AVX-512, else 16.
ROOMY = "+avx512f" in CPU_FEATURES
_REGISTERS, _REGISTER_BYTES = (4, 64) if ROOMY else (3, 32)
PACK_BYTES = _REGISTERS * _REGISTER_BYTES
ROW = 64  # lanes in what `load_row` gives, on any CPU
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


def new_gradient_sums(count: int, dtype: DTypeLike) -> np.ndarray:
    """Rows for `tally` to add to."""
    return aligned_zeros(count, 1, dtype).reshape(_REGISTERS * count, -1)[:count]


class PackType(types.Type):
    """An array of vectors, one for each register."""

    def __init__(self, dtype: types.Float, lanes: int = 0) -> None:
        self.dtype, self.width = dtype, _REGISTER_BYTES * 8 // dtype.bitwidth
        self.lanes = lanes or _REGISTERS * self.width
        number = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.vector = ir.VectorType(number, self.width)
        self.whole = ir.ArrayType(self.vector, self.lanes // self.width)
        super().__init__(f"pack({dtype} x {self.lanes})")


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: PackType) -> None:
        super().__init__(manager, pack, pack.whole)


def _shuffle(builder: Any, vector: Any, order: Sequence[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
    return builder.shuffle_vector(vector, vector, mask)


def _vectors(context: Any, builder: Any, pack: PackType, kinds: Any, values: Any) -> list[Any]:
    """For each register, the values' vectors. A number goes into every lane."""

    def split(kind: Any, value: Any) -> Any:
        if kind == pack:
            return cgutils.unpack_tuple(builder, value)
        number = context.cast(builder, value, kind, pack.dtype)
        first = builder.insert_element(pack.vector(None), number, ir.IntType(32)(0))
        return [_shuffle(builder, first, [0] * pack.width)] * pack.whole.count

    return list(zip(*map(split, kinds, values), strict=True))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """From what to do with one register of each argument, what to do with whole packs."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        registers = _vectors(context, builder, signature.return_type, signature.args, values)
        return cgutils.pack_array(builder, [emit(builder, *vectors) for vectors in registers])

    return lower


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _define(function: Any, emit: Callable[..., Any]) -> None:
    """Let a built-in of two arguments take two packs, or a pack and a number."""

    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, PackType)), None)

    for kinds in (PackType, PackType), (PackType, types.Number), (types.Number, PackType):
        lower_builtin(function, *kinds)(_lanewise(emit))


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


def _places(context: Any, builder: Any, kinds: Any, values: Any, vector: Any, count: int) -> Any:
    """Pointers to so many vectors from `array[row, column]` on. Nothing is checked or wrapped."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, v, k, types.intp) for k, v in zip(kinds[1:], values[1:], strict=True)
    ]
    index.append(context.get_constant(types.intp, 0))
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index[:2])
    first = builder.bitcast(pointer, vector.as_pointer())
    return [builder.gep(first, [ir.IntType(64)(i)]) for i in range(count)]


def _loader(pack: PackType, of_bytes: bool = False) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = ir.VectorType(ir.IntType(8), pack.width) if of_bytes else pack.vector
        places = _places(context, builder, signature.args, values, stored, pack.whole.count)
        loaded = (builder.load(place, align=1) for place in places)
        return cgutils.pack_array(
            builder, [builder.uitofp(v, pack.vector) if of_bytes else v for v in loaded]
        )

    return emit


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """How many of this array's numbers a pack holds, as a constant."""
    count = PackType(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """The pack that starts at `array[row, column]`."""
    pack = PackType(array.dtype)
    return pack(array, row, column), _loader(pack)


@intrinsic
def load_row(typing: Any, array: Any, row: Any) -> Any:
    """A row of `ROW` bytes or float32, as one pack of float32."""
    pack = PackType(types.float32, ROW)
    return pack(array, row), _loader(pack, array.dtype == types.uint8)


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, pack: Any) -> Any:
    """Write a pack from `array[row, column]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = _places(
            context, builder, signature.args[:3], values[:3], pack.vector, pack.whole.count
        )
        for vector, place in zip(cgutils.unpack_tuple(builder, values[3]), places, strict=True):
            builder.store(vector, place, align=4)

    return types.void(array, row, column, pack), emit


@intrinsic
def filled(typing: Any, like: Any, number: Any) -> Any:
    """A pack with `number` in every lane, in the precision of the array or pack `like`."""
    pack = like if isinstance(like, PackType) else PackType(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        registers = _vectors(context, builder, pack, signature.args[1:], values[1:])
        return cgutils.pack_array(builder, [vector for (vector,) in registers])

    return pack(like, number), emit


@intrinsic
def unless_nan(typing: Any, first: Any, second: Any) -> Any:
    """`first`, with its NaN lanes taken from `second`."""
    return first(first, second), _lanewise(
        lambda ll, a, b: ll.select(ll.fcmp_ordered("ord", a, a), a, b)
    )


@intrinsic
def leading(typing: Any, pack: Any, count: Any) -> Any:
    """The pack's first `count` lanes, followed by zeros."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kept, places = [], np.arange(float(pack.lanes)).reshape(-1, pack.width).tolist()
        for (vector, limit), own in zip(
            _vectors(context, builder, pack, signature.args, values), places, strict=True
        ):
            wanted = builder.fcmp_ordered("<", pack.vector(own), limit)
            kept.append(builder.select(wanted, vector, pack.vector(None)))
        return cgutils.pack_array(builder, kept)

    return pack(pack, count), emit


@intrinsic
def tally(typing: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add the products of two packs' lanes to `sums[row]`, which is one register wide."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (place,) = _places(context, builder, signature.args[:2], values[:2], a.vector, 1)
        total = builder.load(place, align=4)
        for pair in _vectors(context, builder, a, (a, b), values[2:]):
            total = builder.fadd(total, builder.fmul(*pair, flags=_FAST_MATH), flags=_FAST_MATH)
        builder.store(total, place, align=4)

    return types.void(sums, row, a, b), emit


def _reduction(combine: Callable[..., Any]) -> Any:
    """Folds a pack's lanes into one number, always in the same order."""

    @intrinsic
    def reduce(typing: Any, pack: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vectors = cgutils.unpack_tuple(builder, values[0])
            vector = functools.reduce(functools.partial(combine, builder), vectors)
            while half := vector.type.count // 2:
                halves = (
                    _shuffle(builder, vector, range(start, start + half)) for start in (0, half)
                )
                vector = combine(builder, *halves)
            return builder.extract_element(vector, ir.IntType(32)(0))

        return pack.dtype(pack), emit

    return reduce


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest = _reduction(_larger)
