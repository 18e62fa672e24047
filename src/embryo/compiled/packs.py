"""Packs: the SIMD vectors that kernels compute on.

A *pack* is a run of consecutive numbers that compiled code handles as one value, and each of its
places is a *lane*. A lane usually stands for one cell, so a kernel reads like the code for one
cell while it computes many. A pack fills several registers, so that the CPU always has independent
work in flight.

The plain functions make arrays whose rows hold whole packs. The intrinsics are for compiled code
only, and callers leave out their first argument, Numba's typing context. They check no bounds.
Arithmetic on packs is in `pack_type`.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from embryo.compiled.cpu import REGISTER_BYTES, REGISTERS_PER_PACK
from embryo.compiled.pack_type import (
    PackType,
    by_register,
    emit_add,
    emit_max,
    emit_multiply,
    lanewise,
    shuffle,
)

ROW = 64  # the lanes that `load_row` gives: the same on any CPU, unlike those of other packs
_CACHE_LINE_BYTES = 64

type Pack = Any


def whole_packs(count: int, dtype: DTypeLike) -> int:
    """`count`, rounded up to a multiple of the lanes in a pack."""
    pack_lanes = REGISTERS_PER_PACK * REGISTER_BYTES // np.dtype(dtype).itemsize
    padding = -count % pack_lanes
    return count + padding


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros (rows, columns rounded up to whole packs) that start on a cache line."""
    columns = whole_packs(columns, dtype)
    size = rows * columns * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(rows, columns)


def packed(array: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """An aligned copy of a 2-D array, with each row padded to whole packs with zeros."""
    padded = aligned_zeros(len(array), array.shape[1], dtype)
    padded[:, : array.shape[1]] = array
    return padded


def new_gradient_sums(count: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros (count, lanes in one register) for `add_products` to add to."""
    # Allocate `count` aligned packs, view them as one register to a row, and keep the first rows.
    registers = aligned_zeros(count, 1, dtype).reshape(REGISTERS_PER_PACK * count, -1)
    return registers[:count]


def _pointers(context: Any, builder: Any, kinds: Any, values: Any, vector: Any, count: int) -> Any:
    """Pointers to `count` consecutive vectors, from `array[row, column]` on.

    `values` is (array, row, column), or (array, row) for column 0. Negative indices do not wrap.
    """
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for kind, value in zip(kinds[1:], values[1:], strict=True)
    ]
    if len(index) == 1:
        index.append(context.get_constant(types.intp, 0))
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    first = builder.bitcast(pointer, vector.as_pointer())
    return [builder.gep(first, [ir.IntType(64)(i)]) for i in range(count)]


def _loader(pack: PackType, from_bytes: bool = False) -> Callable[..., Any]:
    """The code generator that loads such a pack, from floats or from unsigned bytes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = ir.VectorType(ir.IntType(8), pack.vector_lanes) if from_bytes else pack.vector
        pointers = _pointers(context, builder, signature.args, values, stored, pack.registers)
        vectors = [builder.load(pointer, align=1) for pointer in pointers]
        if from_bytes:
            vectors = [builder.uitofp(vector, pack.vector) for vector in vectors]
        return cgutils.pack_array(builder, vectors)

    return emit


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """How many of this array's numbers a pack holds, as a compile-time constant."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.get_constant(types.intp, PackType(array.dtype).lanes)

    return types.intp(array), emit


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """The pack that starts at `array[row, column]`."""
    pack = PackType(array.dtype)
    return pack(array, row, column), _loader(pack)


@intrinsic
def load_row(typing: Any, array: Any, row: Any) -> Any:
    """A row of `ROW` bytes or float32, as one pack of float32."""
    pack = PackType(types.float32, ROW)
    return pack(array, row), _loader(pack, from_bytes=array.dtype == types.uint8)


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, pack: Any) -> Any:
    """Write a pack from `array[row, column]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds = signature.args
        pointers = _pointers(context, builder, kinds[:3], values[:3], pack.vector, pack.registers)
        vectors = cgutils.unpack_tuple(builder, values[3])
        for vector, pointer in zip(vectors, pointers, strict=True):
            builder.store(vector, pointer, align=4)

    return types.void(array, row, column, pack), emit


@intrinsic
def filled(typing: Any, like: Any, number: Any) -> Any:
    """A pack with `number` in every lane, in the precision of the array or pack `like`."""
    pack = like if isinstance(like, PackType) else PackType(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        registers = by_register(context, builder, pack, signature.args[1:], values[1:])
        return cgutils.pack_array(builder, [vector for (vector,) in registers])

    return pack(like, number), emit


@intrinsic
def unless_nan(typing: Any, first: Any, second: Any) -> Any:
    """`first`, with its NaN lanes taken from `second`."""

    def emit(builder: Any, preferred: Any, fallback: Any) -> Any:
        is_number = builder.fcmp_ordered("ord", preferred, preferred)
        return builder.select(is_number, preferred, fallback)

    return first(first, second), lanewise(emit)


@intrinsic
def leading(typing: Any, pack: Any, count: Any) -> Any:
    """The pack's first `count` lanes, followed by zeros."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        registers = by_register(context, builder, pack, signature.args, values)
        lane_numbers = np.arange(float(pack.lanes)).reshape(pack.registers, -1).tolist()
        zeros = pack.vector(None)
        kept = []
        for (vector, limit), numbers in zip(registers, lane_numbers, strict=True):
            wanted = builder.fcmp_ordered("<", pack.vector(numbers), limit)
            kept.append(builder.select(wanted, vector, zeros))
        return cgutils.pack_array(builder, kept)

    return pack(pack, count), emit


@intrinsic
def add_products(typing: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add the products of two packs' lanes to `sums[row]`, which is one register wide.

    The sum of that row grows by the packs' dot product. Summing across lanes is slow, so the
    caller sums the row only once, at the end.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (pointer,) = _pointers(context, builder, signature.args[:2], values[:2], a.vector, 1)
        running = builder.load(pointer, align=4)
        for factors in by_register(context, builder, a, (a, b), values[2:]):
            running = emit_add(builder, running, emit_multiply(builder, *factors))
        builder.store(running, pointer, align=4)

    return types.void(sums, row, a, b), emit


def _reduction(combine: Callable[..., Any]) -> Any:
    """An intrinsic that folds a pack's lanes into one number, always in the same order."""

    @intrinsic
    def reduce(typing: Any, pack: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vectors = cgutils.unpack_tuple(builder, values[0])
            vector = functools.reduce(functools.partial(combine, builder), vectors)
            while vector.type.count > 1:
                half = vector.type.count // 2
                low = shuffle(builder, vector, range(half))
                high = shuffle(builder, vector, range(half, 2 * half))
                vector = combine(builder, low, high)
            return builder.extract_element(vector, ir.IntType(32)(0))

        return pack.dtype(pack), emit

    return reduce


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
"""`total(pack)` is the sum of its lanes."""

largest = _reduction(emit_max)
"""`largest(pack)` is the maximum of its lanes."""
